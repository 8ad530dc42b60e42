"""One pool of threads for all parallel work. Kernels and PyTorch release the GIL while they run."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from time import monotonic
from typing import Any, TypeVar, cast

from sparring.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")

ALONE_SECONDS = 1

_local = threading.local()
_alone_until = 0.0
_torch: ContextVar[Any] = ContextVar("PyTorch, while it is held to one thread", default=None)


@cache
def core_count() -> int:
    """SPARRING_THREADS if set, else the cores that affinity and container limits allow."""
    if asked := os.environ.get("SPARRING_THREADS"):
        if not asked.isdecimal() or int(asked) < 1:
            raise UserError(f"SPARRING_THREADS must be a whole number above 0, not {asked!r}.")
        return int(asked)
    from joblib import cpu_count

    return max(
        1, int(cpu_count()) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    )  # torchrun's ranks share them.


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(core_count(), thread_name_prefix="sparring")


# A forked child inherits the pool but none of its threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def work_alone() -> None:
    """For a while, use no more threads. The work in hand is plain Python, and they would only slow it."""
    global _alone_until
    _alone_until = monotonic() + ALONE_SECONDS


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Our threads already fill the cores. If PyTorch is in use, its own would only spin against them."""
    if (torch := sys.modules.get("torch")) is None:
        yield
        return
    usual, token = torch.get_num_threads(), _torch.set(torch)
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
        _torch.reset(token)


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item, results in order. A nested call stays on its own thread.

    A thread takes the next item when it is free, so a slow core or a costly item holds up no other.
    """
    if len(items) < 2 or getattr(_local, "busy", False) or monotonic() < _alone_until:
        return [work(item) for item in items]
    waiting, results = deque(enumerate(items)), [cast(Result, None)] * len(items)

    def serve() -> None:
        if (torch := _torch.get()) and torch.get_num_threads() > 1:  # Each thread keeps a count of its own.
            torch.set_num_threads(1)
        _local.busy = True
        try:
            while True:
                try:
                    index, item = waiting.popleft()
                except IndexError:
                    return
                results[index] = work(item)
        finally:
            waiting.clear()  # After an error, no thread starts another item.
            _local.busy = False

    helpers = [_pool().submit(copy_context().run, serve) for _ in range(min(core_count(), len(items)) - 1)]
    try:
        serve()
    finally:
        # A helper that never started is waiting behind another caller's work, and is no longer needed.
        started = [helper for helper in helpers if not helper.cancel()]
        errors = [error for helper in started if (error := helper.exception())]
    if errors:
        raise errors[0]
    return results


def shares(count: int, at_least: int = 1) -> list[slice]:
    """`range(count)` cut evenly, one slice a core, none shorter than `at_least`."""
    return even_slices(count, 1 if count < 2 * at_least else min(core_count(), count // at_least))


def even_slices(count: int, parts: int) -> list[slice]:
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]

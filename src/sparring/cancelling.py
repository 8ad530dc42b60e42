"""Stopping work from another thread, even deep inside a kernel.

Work runs inside a `CancelScope`, which follows it onto the pool's threads. Once the scope is cancelled, the
next move that any kernel plays for it raises `Cancelled`.
"""

import ctypes
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, Token, copy_context
from functools import partial, wraps
from queue import Empty, SimpleQueue
from typing import Any, ParamSpec, Self, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_Inbox = SimpleQueue[tuple[Callable[[], None], Callable[[], None]]]  # Jobs, each with what to call after it.

TICK_SECONDS = 0.1


class Cancelled(Exception):
    """The scope of the work in hand was cancelled. Code that catches every Exception must let it through."""


class CancelScope:
    """Use it in a `with` block. Cancelling it also cancels the scopes that are open inside it."""

    _token: "Token[CancelScope]"

    def __init__(self, *, shielded: bool = False) -> None:
        """A `shielded` scope is deaf to those around it, for work that must not be left half done."""
        self._shielded = shielded
        self._flag = ctypes.c_int64(0)
        self.address = ctypes.addressof(self._flag)
        self._inner: set[CancelScope] = set()

    @property
    def cancelled(self) -> bool:
        return bool(self._flag.value)

    def cancel(self) -> None:
        self._flag.value = 1
        for scope in self._inner.copy():
            scope.cancel()

    def check(self) -> None:
        """For long loops that play no moves."""
        if self._flag.value:
            raise Cancelled

    def __enter__(self) -> Self:
        outer = current_scope()
        if not self._shielded:
            outer._inner.add(self)
            if outer.cancelled:
                self.cancel()
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
        current_scope()._inner.discard(self)


_current = ContextVar("cancel scope", default=CancelScope())  # noqa: B039 (nothing cancels the outermost)
_requests: ContextVar[SimpleQueue[Callable[[], Any]] | None] = ContextVar("for the caller", default=None)
_saving: set[CancelScope] = set()

# The inboxes of the threads that `supervised` has no work for. A forked child has none of those threads.
_idle: list[_Inbox] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def current_scope() -> CancelScope:
    return _current.get()


def supervised(work: Callable[[], Result], should_stop: Callable[[], bool] = lambda: False) -> Result:
    """Do `work` on another thread, which leaves this one free to hear Ctrl-C and to ask `should_stop`.

    `should_stop` is called at least every TICK_SECONDS. Once it says so, the work ends in `Cancelled`.
    """
    future: Future[Result] = Future()
    requests: SimpleQueue[Callable[[], Any]] = SimpleQueue()

    def run() -> None:
        _requests.set(_requests.get() or requests)
        _settle(future, work, BaseException)

    with CancelScope() as scope:
        wake = partial(requests.put, lambda: None)
        _idle_worker().put((partial(copy_context().run, run), wake))
        try:
            while not future.done():
                with suppress(Empty):
                    requests.get(timeout=TICK_SECONDS)()
                if not future.done() and should_stop():
                    scope.cancel()
        except BaseException:
            scope.cancel()
            # Only saving is worth a long wait: a compiler at work cannot be stopped.
            while not wait([future], 5 * TICK_SECONDS).done and _saving:
                pass
            raise
    return future.result()


@contextmanager
def saving() -> Iterator[None]:
    """A block that cannot be cancelled, and that the first Ctrl-C waits for."""
    with CancelScope(shielded=True) as scope:
        _saving.add(scope)
        try:
            yield
        finally:
            _saving.remove(scope)


def interruptible(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Supervise the function when it is called on the main thread, the only one that hears Ctrl-C."""

    @wraps(function)
    def call(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        if threading.current_thread() is not threading.main_thread():
            return function(*args, **kwargs)
        return supervised(lambda: function(*args, **kwargs))

    return call


def on_calling_thread(work: Callable[[], Result]) -> Result:
    """Run a user's code on the thread that they called from, where their `torch.no_grad` or debugger is."""
    if (requests := _requests.get()) is None:
        return work()
    future: Future[Result] = Future()
    requests.put(lambda: _settle(future, work, Exception))
    while not wait([future], TICK_SECONDS).done:
        current_scope().check()
    return future.result()


def _idle_worker() -> _Inbox:
    """The thread that worked last, which still has its working memory.

    Unlike the threads of the standard library's pools, these are daemons, so no exit waits for a compiler.
    """
    with suppress(IndexError):
        return _idle.pop()
    inbox: _Inbox = SimpleQueue()
    threading.Thread(target=_work_through, args=(inbox,), daemon=True).start()
    return inbox


def _work_through(inbox: _Inbox) -> None:
    while True:
        job, afterwards = inbox.get()
        job()
        del job  # An idle thread must not keep a result alive.
        _idle.append(inbox)
        afterwards()


def _settle(future: Future[Result], work: Callable[[], Result], passed_on: type[BaseException]) -> None:
    try:
        future.set_result(work())
    except passed_on as error:
        future.set_exception(error)

"""Stopping work from another thread, even deep inside a kernel.

Work runs inside a `CancelScope`, which follows it onto the pool's threads. Once the scope is cancelled, the
next move that any kernel plays for it raises `Cancelled`.
"""

import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import ContextVar, Token, copy_context
from typing import Self, TypeVar

Result = TypeVar("Result")

TICK_SECONDS = 0.1


class Cancelled(Exception):
    """The scope of the work in hand was cancelled. Code that catches every Exception must let it through."""


class CancelScope:
    """Use it in a `with` block. Cancelling it also cancels the scopes that are open inside it."""

    _token: "Token[CancelScope]"

    def __init__(self) -> None:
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
        outer._inner.add(self)
        if outer.cancelled:
            self.cancel()
        self._token = _current.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)
        current_scope()._inner.discard(self)


_current = ContextVar("cancel scope", default=CancelScope())  # noqa: B039 (nothing cancels the outermost)


def current_scope() -> CancelScope:
    return _current.get()


def supervised(work: Callable[[], Result], should_stop: Callable[[], bool] = lambda: False) -> Result:
    """Do `work` on another thread, which leaves this one free to hear Ctrl-C and to ask `should_stop`.

    `should_stop` is called every TICK_SECONDS. Once it says so, the work ends in `Cancelled`.
    """
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    with CancelScope() as scope:
        threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
        try:
            while not wait([future], TICK_SECONDS).done:
                if should_stop():
                    scope.cancel()
        except BaseException:
            scope.cancel()
            wait([future], 5 * TICK_SECONDS)  # No longer: a compiler at work cannot be stopped.
            raise
    return future.result()

"""Sending a user's classes to a worker process, even from a script or a notebook that it cannot import."""

import linecache
import marshal
import pickle
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from io import BytesIO
from pathlib import Path
from types import CodeType
from typing import Any, Self

import cloudpickle

from sparring.errors import UserError


@dataclass(frozen=True)
class Parcel:
    """It passes only from a process to its own workers, and is never stored."""

    content: bytes

    @classmethod
    def of(cls, value: Any, parts: Iterable[Any] = ()) -> Self:
        """`parts` are the objects inside `value` whose classes may be the user's."""
        kinds = [part if isinstance(part, type) else type(part) for part in (value, *parts)]
        for name in {base.__module__ for kind in kinds for base in kind.__mro__} & sys.modules.keys():
            if not any(finder.find_spec(name.partition(".")[0], None) for finder in sys.meta_path):
                cloudpickle.register_pickle_by_value(sys.modules[name])
        pickler = _Pickler(pickled := BytesIO())
        try:
            pickler.dump(value)
        except Exception as error:
            raise UserError(
                f"Each run trains in a process of its own, and your class cannot be sent there: {error}. "
                "Put it in a .py file, and give the file's name instead."
            ) from error
        return cls(pickle.dumps((pickler.cells, pickled.getvalue())))

    def opened(self) -> Any:
        """The same object each time, so that a worker compiles a game only once."""
        return _opened(self.content)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """It keeps code tied to its source, which compiling a rule and citing a user's line both need."""

    def __init__(self, file: BytesIO) -> None:
        super().__init__(file)
        self.cells: dict[str, list[str]] = {}
        """The source of code that is in no file."""

    def reducer_override(self, value: object) -> Any:
        if not isinstance(value, CodeType):
            return super().reducer_override(value)
        if not Path(value.co_filename).is_file():
            self.cells[value.co_filename] = linecache.getlines(value.co_filename)
        return marshal.loads, (marshal.dumps(value),)


@cache
def _opened(content: bytes) -> Any:
    cells, pickled = pickle.loads(content)
    linecache.cache.update({name: (0, None, lines, name) for name, lines in cells.items()})
    return pickle.loads(pickled)

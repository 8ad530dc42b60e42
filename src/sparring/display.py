"""What the lower layers need to show themselves in a notebook. They cannot import `charts`, which draws."""

import sys
from collections.abc import Callable
from typing import Any, ClassVar, Protocol


class Painter(Protocol):
    LivePanel: Callable[[], Callable[[Any], None]]

    def as_html(self, shown: Any) -> str: ...


class ShownInNotebooks:
    load_painter: ClassVar[Callable[[], Painter]]
    """Set by `sparring/__init__.py`, which runs before any other module."""

    def _repr_html_(self) -> str:
        return ShownInNotebooks.load_painter().as_html(self)


def notebook_progress() -> Callable[[Any], None] | None:
    """A `progress` function that shows a run as it trains, or None outside a notebook."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return ShownInNotebooks.load_painter().LivePanel() if hasattr(shell, "kernel") else None

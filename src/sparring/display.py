"""How notebooks reach `charts`, from the layers below it. Nothing loads until a notebook asks."""

import sys
from types import ModuleType
from typing import Any


def _notebook() -> ModuleType:
    from sparring.charts import notebook

    return notebook


class ShownInNotebooks:
    def _repr_html_(self) -> str:
        return str(_notebook().as_html(self))


def notebook_progress() -> Any:
    """A `progress` function that shows a run as it trains, or None outside a notebook."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return _notebook().LivePanel() if hasattr(shell, "kernel") else None

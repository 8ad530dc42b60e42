"""Train strong board-game agents by self-play, in minutes, on a laptop.

The public names are listed in `__init__.pyi`. Each loads on first use, so that `sparring --help` is quick.
"""

from importlib import import_module

import lazy_loader

from sparring.display import ShownInNotebooks

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

ShownInNotebooks.load_painter = lambda: import_module("sparring.charts.notebook")

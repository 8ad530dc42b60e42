"""Writing a self-contained HTML page."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sparring.errors import UserError
from sparring.files import write_atomically

REPORT = "report.html"
SIGNATURE = '<meta name="generator" content="sparring report">'


def check_replaceable(path: Path) -> None:
    """Only an earlier report, or an empty file, may be written over."""
    if path.is_file():
        with path.open("rb") as file:
            if not (opening := file.read(300)) or SIGNATURE.encode() in opening:
                return
    if path.exists():
        raise UserError(f"{path} exists and is not a sparring report. Move it, or choose another --out.")


def write_page(path: Path, template: str, **content: Any) -> None:
    from plotly.offline import get_plotlyjs

    environment = Environment(
        loader=PackageLoader("sparring.charts"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = environment.get_template(template).render(
        signature=Markup(SIGNATURE), plotly=Markup(get_plotlyjs()), **content
    )
    check_replaceable(path)
    write_atomically(path, page.encode(errors="replace"))  # A folder's name need not be valid Unicode.


def compared(configs: list[dict[str, Any]]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The settings that differ, with each run's value, and those that do not."""
    keys = dict.fromkeys(key for config in configs for key in config)
    values = {key: [_shown(config.get(key, "")) for config in configs] for key in keys}
    same = {key: each[0] for key, each in values.items() if len(set(each)) == 1}
    return {key: each for key, each in values.items() if key not in same}, same


def _shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)

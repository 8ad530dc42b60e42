"""Writing a self-contained HTML page."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sparring.files import check_replaceable, write_atomically

REPORT = "report.html"
SIGNATURE = '<meta name="generator" content="sparring report">'


def check_report_path(path: Path) -> None:
    check_replaceable(path, SIGNATURE, "a sparring report")


def write_page(path: Path, template: str, **content: Any) -> None:
    from plotly.offline import get_plotlyjs

    environment = Environment(
        loader=PackageLoader("sparring.charts"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    page = environment.get_template(template).render(
        signature=Markup(SIGNATURE), plotly=Markup(get_plotlyjs()), **content
    )
    check_report_path(path)
    write_atomically(path, page.encode(errors="replace"))  # A folder's name need not be valid Unicode.


def compared(configs: list[dict[str, Any]]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The settings that differ, with each run's value, and those that do not."""
    keys = dict.fromkeys(key for config in configs for key in config if key != "head_start")
    values = {key: [_shown(config.get(key, "")) for config in configs] for key in keys}
    same = {key: each[0] for key, each in values.items() if len(set(each)) == 1}
    return {key: each for key, each in values.items() if key not in same}, same


def _shown(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)

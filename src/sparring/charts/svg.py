"""Writing SVG elements."""

from html import escape

Point = tuple[float, float]


def points(corners: list[complex]) -> str:
    return " ".join(f"{corner.real:.1f},{corner.imag:.1f}" for corner in corners)


def text(words: str, at: Point, size: float, **attributes: object) -> str:
    return tag("text", escape(words), x=at[0], y=at[1] + 0.35 * size, font_size=size, **attributes)


def tag(name: str, inside: str = "", /, **attributes: object) -> str:
    values = (f"{v:.5g}" if isinstance(v, float) else escape(str(v)) for v in attributes.values())
    written = "".join(f' {key.replace("_", "-")}="{v}"' for key, v in zip(attributes, values, strict=True))
    return f"<{name}{written}>{inside}</{name}>"

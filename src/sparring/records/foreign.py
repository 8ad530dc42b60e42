"""Formats that are not read, known by how they begin, so that they are refused by name."""

import re

from sparring.errors import UserError

_BINARY = {
    rb"PK\x03\x04": "a zip archive or a spreadsheet (.xlsx, .ods). Unpack it, or save it as CSV",
    rb"\xd0\xcf\x11\xe0": "an Excel or Word file. Save it as CSV or plain text",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!": "a compressed file. Unpack it first",
    rb"PAR1|\x93NUMPY|SQLite format": "a Parquet, NumPy or SQLite file. Save it as CSV",
    rb"%PDF-|\{\\rtf": "a PDF or RTF document. Save it as plain text",
    rb"[\x13\x14][\x00-\x63][\x00-\x0c][\x00-\x1f]...\x00": "a WTHOR database (.wtb). Convert it to PGN",
}
_TEXT = {
    r"\(\s*;\s*[A-Z]{1,2}\[": "SGF",
    r"<[?!a-zA-Z]": "XML or HTML",
    r"""(\[\s*)?\{\s*["'][^"'\n]*["']\s*:|\[\s*\[""": "JSON",
}


def refuse_binary(data: bytes) -> None:
    for signature, kind in _BINARY.items():
        if re.match(signature, data, re.DOTALL):
            raise UserError(f"This is not a text file, but {kind}.")


def foreign_syntax(text: str) -> str | None:
    return next((name for start, name in _TEXT.items() if re.match(rf"\s*(?:{start})", text)), None)

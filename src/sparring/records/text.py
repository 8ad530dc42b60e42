"""Turning users' files into text."""

import re

from sparring.errors import UserError
from sparring.files import PathName, user_path
from sparring.records.foreign import refuse_binary

# Given a free choice, the detector takes a short file with one accented name for Arabic or Chinese.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "latin-1"]


def decode(data: bytes) -> str:
    """The text of a file, with every line end as a newline."""
    import chardet  # It is slow to load, and most commands read no file of the user's.

    refuse_binary(data)
    encoding = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    # It names no encoding once 1% of the bytes are control characters, as a lone Ctrl-Z is in a short file.
    if "\0" in (text := data.decode(encoding or "utf-8", errors="replace")):
        raise UserError("This is not a text file in UTF-8, UTF-16 or Windows-1252.")
    return with_plain_line_ends(text)


def with_plain_line_ends(text: str) -> str:
    return re.sub(r"\r\r?\n|\r", "\n", text)


def read_text(path: PathName, most_bytes: int) -> str:
    try:
        with user_path(path).open("rb") as file:
            data = file.read(most_bytes + 1)
        check_size(len(data), most_bytes)
        return decode(data)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except UserError as error:
        raise UserError(f"Cannot read {path}. {error}") from None


def check_size(size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise UserError(f"The file is larger than the limit of {most_bytes / 2**20:g} MiB.")

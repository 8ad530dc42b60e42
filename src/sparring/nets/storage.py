"""Stored tensors: safetensors, with a format version, a JSON header and a checksum. Nothing is pickled."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from sparring.errors import UserError

# Format 1 lacks an agent's `rules`, and has only the `fixed` settings of a run. Format 2 lacks users' own
# networks and methods, and head starts.
FORMAT_VERSION = 3
Arrays = dict[str, NDArray[Any]]


def _checksum(header: Mapping[str, Any], arrays: Arrays) -> int:
    checksum = zlib.crc32(json.dumps(header, sort_keys=True).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum


def pack(kind: str, header: Mapping[str, Any], arrays: Arrays) -> bytes:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    envelope = {"format": FORMAT_VERSION, "kind": kind, "header": header, "crc32": _checksum(header, arrays)}
    return save(arrays, {"sparring": json.dumps(envelope)})


def unpack(kind: str, content: bytes, source: object) -> tuple[dict[str, Any], Arrays]:
    """The header and arrays that `pack` was given. Errors name `source`."""
    try:
        arrays = load(content)
        length = int.from_bytes(content[:8], "little")
        envelope = json.loads(json.loads(content[8 : 8 + length])["__metadata__"]["sparring"])
        is_newer, header, checksum = (
            envelope["format"] > FORMAT_VERSION,
            envelope["header"],
            envelope["crc32"],
        )
        its_kind = envelope["kind"]
    except (SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError(f"{source} is damaged, or is not a sparring {kind} file ({error}).") from error
    if is_newer:
        raise UserError(
            f"{source} has format {envelope['format']}, from a newer sparring. Upgrade to open it."
        )
    if its_kind != kind:
        raise UserError(f"{source} is a sparring {its_kind} file, not the {kind} file.")
    if checksum != _checksum(header, arrays):
        raise UserError(f"{source} is damaged: its checksum does not match.")
    return header, arrays


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def within(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `under`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}

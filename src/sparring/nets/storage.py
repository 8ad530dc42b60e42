"""Stored tensors: safetensors, with a format version, a JSON header and a checksum. Nothing is pickled."""

import json
import zlib
from collections.abc import Mapping
from math import inf, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt, TypeAdapter
from safetensors import SafetensorError
from safetensors.numpy import load, save
from zstandard import ZstdError

from sparring.errors import UserError
from sparring.nets.packing import packed, unpacked

# Format 1 lacks an agent's `rules`, and has only the `fixed` settings of a run. Format 2 lacks users' own
# networks and methods, and head starts. Format 3 packs no arrays. Format 4 ties no rows.
FORMAT_VERSION = 5
LEAST_PACKED = 2**13  # Numbers.
Arrays = dict[str, NDArray[Any]]
SHAPES = TypeAdapter(dict[str, list[PositiveInt]])


def _checksum(header: Any, shapes: Any, arrays: Arrays) -> int:
    checksum = zlib.crc32(json.dumps([header, shapes] if shapes else header, sort_keys=True).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum


def is_worth_packing(array: NDArray[Any]) -> bool:
    return array.dtype == np.float32 and array.ndim > 1 and array.size >= LEAST_PACKED


def _stored(array: NDArray[Any]) -> NDArray[Any]:
    return packed(array.reshape(len(array), -1)) if is_worth_packing(array) else np.asarray(array, order="C")


def stored_size(arrays: Arrays) -> int:
    """The bytes that they would take in a file."""
    return sum(_stored(array).nbytes for array in arrays.values())


def pack(kind: str, header: Mapping[str, Any], arrays: Arrays) -> bytes:
    """Nothing is lost."""
    shapes = {name: array.shape for name, array in arrays.items() if is_worth_packing(array)}
    arrays = {name: _stored(array) for name, array in arrays.items()}
    envelope = {"format": FORMAT_VERSION, "kind": kind, "header": header, "packed": shapes}
    return save(arrays, {"sparring": json.dumps(envelope | {"crc32": _checksum(header, shapes, arrays)})})


def unpack(
    kind: str, content: bytes, source: object, most_bytes: float = inf
) -> tuple[dict[str, Any], Arrays]:
    """The header and arrays that `pack` was given, if not over `most_bytes`. Errors name `source`."""
    try:
        arrays = load(content)
        length = int.from_bytes(content[:8], "little")
        envelope = json.loads(json.loads(content[8 : 8 + length])["__metadata__"]["sparring"])
        is_newer, header, checksum = (
            envelope["format"] > FORMAT_VERSION,
            envelope["header"],
            envelope["crc32"],
        )
        its_kind, shapes = envelope["kind"], envelope.get("packed", {})
    except (SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError(f"{source} is damaged, or is not a sparring {kind} file ({error}).") from error
    if is_newer:
        raise UserError(
            f"{source} has format {envelope['format']}, from a newer sparring. Upgrade to open it."
        )
    if its_kind != kind:
        raise UserError(f"{source} is a sparring {its_kind} file, not the {kind} file.")
    if checksum != _checksum(header, shapes, arrays):
        raise UserError(f"{source} is damaged: its checksum does not match.")
    try:
        shapes = SHAPES.validate_python(shapes)
        if (size := 4 * sum(map(prod, shapes.values()))) <= most_bytes:
            for name, shape in shapes.items():
                arrays[name] = unpacked(arrays[name], shape[0], prod(shape[1:])).reshape(shape)
    except (ZstdError, ValueError, LookupError, MemoryError) as error:
        raise UserError(f"{source} is damaged: its arrays cannot be unpacked.") from error
    if size > most_bytes:
        raise UserError(f"{source} unpacks to {size:,} bytes, and the limit is {most_bytes:,}.")
    return header, arrays


def under(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def within(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `under`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}

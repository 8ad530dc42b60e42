"""The processes that train one run together under `torchrun`. Alone, every exchange is a no-op."""

import atexit
import os
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import distributed

from sparring.errors import UserError


class Ranks:
    def __init__(self) -> None:
        # Only a rendezvous address tells a launcher's RANK and WORLD_SIZE from stray ones.
        if (
            "MASTER_ADDR" in os.environ
            and int(os.environ.get("WORLD_SIZE", 1)) > 1
            and not distributed.is_initialized()
        ):
            distributed.init_process_group("gloo")
            atexit.register(_leave)
        joined = distributed.is_available() and distributed.is_initialized()
        self.rank, self.size = (distributed.get_rank(), distributed.get_world_size()) if joined else (0, 1)

    @property
    def leads(self) -> bool:
        """The leader alone reads and writes the run."""
        return self.rank == 0

    def total(self, values: ArrayLike) -> NDArray[Any]:
        """The sum over all ranks, bit for bit the same on each."""
        summed = np.array(values, ndmin=1)
        if self.size > 1:
            _exchange(distributed.all_reduce, torch.from_numpy(summed))
        return summed

    def joined(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Every rank's rows, in order of rank."""
        if self.size == 1:
            return rows
        counts = self.total(np.eye(self.size, dtype=np.int64)[self.rank] * len(rows))
        padded = np.zeros((self.size, counts.max(), *rows.shape[1:]), rows.dtype)
        padded[self.rank, : len(rows)] = rows
        _exchange(
            distributed.all_gather, list(torch.from_numpy(padded)), torch.from_numpy(padded[self.rank].copy())
        )
        return np.concatenate([part[:count] for part, count in zip(padded, counts, strict=True)])

    def from_leader(self, content: bytes) -> bytes:
        return (
            content
            if self.size == 1
            else self.joined(np.frombuffer(content * self.leads, np.uint8)).tobytes()
        )


def _leave() -> None:
    """Stop gloo's threads. One that frees an array while Python shuts down aborts the process."""
    if distributed.is_initialized():
        distributed.destroy_process_group()


def _exchange(collective: Any, *arguments: Any) -> None:
    try:
        collective(*arguments)
    except RuntimeError as error:
        raise UserError("Another rank stopped. The run can be resumed from its last save.") from error

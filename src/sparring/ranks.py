"""The processes that train one run together under `torchrun`. Alone, every exchange is a no-op."""

import atexit
import os
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparring.errors import UserError


class Ranks:
    def __init__(self, *, alone: bool = False) -> None:
        """`alone` is for work that each rank does by itself."""
        self.rank, self.size = 0, 1
        if alone:
            return
        # Only a rendezvous address tells a launcher's RANK and WORLD_SIZE from stray ones.
        launched = "MASTER_ADDR" in os.environ and int(os.environ.get("WORLD_SIZE", 1)) > 1
        if launched or "torch.distributed" in sys.modules:  # The user's own program may have joined a group.
            from torch import distributed

            if launched and not distributed.is_initialized():
                from sparring.rank_links import connect_ranks

                connect_ranks()
                # Stop gloo's threads: one that frees an array while Python shuts down aborts the process.
                atexit.register(lambda: distributed.is_initialized() and distributed.destroy_process_group())
            if distributed.is_available() and distributed.is_initialized():
                self.rank, self.size = distributed.get_rank(), distributed.get_world_size()

    @property
    def leads(self) -> bool:
        """The leader alone reads and writes the run."""
        return self.rank == 0

    def total(self, values: ArrayLike) -> NDArray[Any]:
        """The sum over all ranks, bit for bit the same on each."""
        summed = np.array(values, ndmin=1)
        if self.size > 1:
            _exchange(summed)
        return summed

    def mean(self, values: NDArray[Any]) -> NDArray[Any]:
        return values if self.size == 1 else self.total(values) / self.size

    def joined(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Every rank's rows, in order of rank."""
        if self.size == 1:
            return rows
        counts = self.total(np.eye(self.size, dtype=np.int64)[self.rank] * len(rows))
        padded = np.zeros((self.size, counts.max(), *rows.shape[1:]), rows.dtype)
        padded[self.rank, : len(rows)] = rows
        _exchange(padded[self.rank].copy(), gathered=padded)
        return np.concatenate([part[:count] for part, count in zip(padded, counts, strict=True)])

    def from_leader(self, content: bytes) -> bytes:
        if self.size == 1:
            return content
        return self.joined(np.frombuffer(content * self.leads, np.uint8)).tobytes()


def _exchange(own: NDArray[Any], gathered: NDArray[Any] | None = None) -> None:
    """Sum `own` over the ranks in place, or gather each rank's into a row of `gathered`."""
    from torch import distributed, from_numpy

    try:
        if gathered is None:
            distributed.all_reduce(from_numpy(own))
        else:
            distributed.all_gather(list(from_numpy(gathered)), from_numpy(own))
    except RuntimeError as error:
        raise UserError(
            "Another rank stopped, or is out of reach. The run can be resumed from its last save."
        ) from error

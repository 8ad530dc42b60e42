"""What differs from one device to another: `cpu`, an NVIDIA or AMD GPU (`cuda`), and Apple's (`mps`)."""

import os
from contextlib import AbstractContextManager, nullcontext
from threading import Lock
from typing import Any

import torch

from sparring.errors import UserError

FIRST_WITH_BFLOAT16 = (8, 0)  # The compute capability of Ampere. Older cards refuse it, or emulate it slowly.
OLDEST_FOR_MPS = "2.10"  # The first PyTorch with `embedding_bag` there.

_mps_lock = Lock()


def check_device(device: str) -> None:
    version, advice = f"PyTorch {torch.__version__}", "Give --device cpu to train without it."
    if device == "mps":
        if not torch.backends.mps.is_available():
            raise UserError(f"There is no device mps: {version} sees no Apple GPU. {advice}")
        if torch.__version__ < OLDEST_FOR_MPS:  # It compares as a version, not as text.
            raise UserError(f"The device mps needs PyTorch {OLDEST_FOR_MPS} or later, and this is {version}.")
    elif (torch.device(device).index or 0) >= (found := torch.cuda.device_count()):
        raise UserError(f"There is no device {device}: {version} sees {found} GPUs. {advice}")


def own_device(device: str) -> str:
    """Under torchrun, plain `cuda` deals a machine's GPUs out to its ranks."""
    if device == "cuda" and (rank := os.environ.get("LOCAL_RANK", "")).isdecimal():
        return f"cuda:{int(rank) % torch.cuda.device_count()}"
    return device


def mixed_precision(device: str) -> AbstractContextManager[Any]:
    """bfloat16 on a card that has it, and float32 anywhere else."""
    if device.startswith("cuda") and torch.cuda.get_device_capability(device) >= FIRST_WITH_BFLOAT16:
        return torch.autocast("cuda", torch.bfloat16)
    return nullcontext()


def turn_on(device: str) -> AbstractContextManager[Any]:
    """A thread's turn on the device. Two threads at once on `mps` crash the process."""
    return _mps_lock if device == "mps" else nullcontext()

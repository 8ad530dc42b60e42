"""Seeding PyTorch's own generator, which a user's network or loss draws from, and which all threads share."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

import torch

_turn = RLock()


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """One thread at a time draws from `seed`. Afterwards the user's own random numbers go on as before."""
    with _turn:
        generators = generators_for(device)
        states = [generator.get_state() for generator in generators]
        try:
            for generator in generators:
                generator.manual_seed(seed)
            yield
        finally:
            for generator, state in zip(generators, states, strict=True):
                generator.set_state(state)


def generators_for(device: str) -> list[torch.Generator]:
    if device == "cpu":
        return [torch.default_generator]
    if device == "mps":
        return [torch.default_generator, torch.mps._get_default_mps_generator()]
    torch.cuda.init()
    index = torch.device(device).index
    of_gpu = torch.cuda.default_generators[torch.cuda.current_device() if index is None else index]
    return [torch.default_generator, of_gpu]

"""A user's `torch.nn.Module` behind the planes that it takes, and the checks that it must pass."""

import reprlib
from contextlib import suppress
from copy import deepcopy
from math import prod

import numpy as np
import torch
from torch import Tensor, nn

from sparring.errors import UserError
from sparring.nets.shape import MOST_WEIGHTS, Shape
from sparring.nets.torch_modules import Module
from sparring.nets.torch_seeds import seeded
from sparring.rules.blame import at_function, blaming_user


class Planes(Module):
    """From cells to (positions, planes, rows, columns).

    Each content that a square can have gets a plane, with 1 where a square has it. Each cell that is not on
    the board then gets a plane, which is filled with its content, scaled to lie between 0 and 1.
    """

    squares: Tensor
    plane_kinds: Tensor
    extra_cells: Tensor
    extra_scales: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        kinds, grid = shape.layout.kinds, np.array(shape.layout.grid)
        contents = np.arange(max(kinds[cell] for cell in grid[grid >= 0]))
        extras = sorted(set(range(len(kinds))) - set(grid.flat))
        self.constant("squares", grid.clip(0)[..., None], torch.int64)
        self.constant("plane_kinds", np.where(grid[..., None] >= 0, contents, -1), torch.int32)
        self.constant("extra_cells", extras, torch.int64)
        self.constant("extra_scales", [max(kinds[cell] - 1, 1) for cell in extras], torch.float32)
        self.size = len(contents) + len(extras), *grid.shape

    def forward(self, cells: Tensor) -> Tensor:
        """In memory the planes come last, which is the order that convolutions are fastest in."""
        planes = (cells[:, self.squares].int() == self.plane_kinds).float()
        if len(self.extra_cells):
            extras = cells[:, self.extra_cells].float() / self.extra_scales
            planes = torch.cat([planes, extras[:, None, None].expand(-1, *self.size[1:], -1)], dim=3)
        return planes.permute(0, 3, 1, 2)


def probe_cells(shape: Shape) -> Tensor:
    """Three made-up positions. Stored agents hold their outputs, so these must never change."""
    kinds = torch.tensor(shape.layout.kinds)
    return (torch.arange(3 * len(kinds)).view(3, -1) ** 2 % 1009 % kinds).to(torch.uint8)


class OwnModule(nn.Module):
    """From cells to outputs, in evaluation mode. Whatever is wrong with the class raises UserError here."""

    def __init__(self, shape: Shape, kind: type[nn.Module], seed: int) -> None:
        super().__init__()
        self.planes, self.outputs, self.name = Planes(shape), shape.outputs, kind.__name__
        self.channels_last, cells = False, probe_cells(shape)
        with seeded(seed), torch.no_grad():
            with blaming_user(f"{self.name}({self.planes.size}, {shape.outputs})"):
                self.net = kind(self.planes.size, shape.outputs)
                self.eval()
            self(cells)  # Lazy layers now make their weights.
            self._check_weights()
            self._check_play(cells)
            copy = self.for_training()
            self.is_random = _draws_random_numbers(copy, cells)
            """Whether it is so in training mode, as with dropout."""
            copy.channels_last = True
            with suppress(UserError):  # `view` refuses that order.
                copy(cells)
                copy.eval()(cells)
                self.channels_last = True

    def forward(self, cells: Tensor) -> Tensor:
        planes = self.planes(cells)
        with blaming_user(f"{self.name}.forward, given a batch of shape {tuple(planes.shape)},"):
            outputs = self.net(planes if self.channels_last else planes.contiguous())
        wanted = cells.shape[0], self.outputs
        if not isinstance(outputs, Tensor):
            advice = "To return a policy and a value, join them with torch.cat([logits, value], dim=1)."
            given = (
                f"a {type(outputs).__name__}" if isinstance(outputs, tuple | list) else reprlib.repr(outputs)
            )
            raise self._fault(f"must return one tensor of shape {wanted}, but returned {given}. {advice}")
        if outputs.shape != wanted:
            raise self._fault(
                f"must return the shape (batch, outputs), here {wanted}, not {tuple(outputs.shape)}. "
                "`outputs` is the second argument of __init__, and depends on the game and the method."
            )
        return outputs

    def for_training(self) -> "OwnModule":
        """A copy in training mode, which shares the parameters and nothing else."""
        with blaming_user(f"copying {self.name}"):
            return deepcopy(self, {id(parameter): parameter for parameter in self.parameters()}).train()

    def stored_buffers(self) -> list[Tensor]:
        stored = self.net.state_dict(keep_vars=True)
        return [buffer for name, buffer in self.net.named_buffers() if name in stored]

    def _check_weights(self) -> None:
        for name, value in self.net.state_dict(keep_vars=True).items():
            if nn.parameter.is_lazy(value):
                raise UserError(f"{self.name}'s lazy layer {name} is never used by forward. Take it out.")
            is_whole = isinstance(value, Tensor) and not (value.is_floating_point() or value.is_complex())
            if not is_whole and getattr(value, "dtype", None) != torch.float32:
                raise UserError(f"{self.name}'s {name} must be a tensor of float32 or of integers.")
            if not value.isfinite().all():
                advice = "If it is a constant, register it as a buffer with persistent=False."
                raise UserError(f"{self.name}'s {name} holds numbers that are not finite. {advice}")
            value.data = value.data.contiguous()  # The optimiser steps through memory in this order.
        if not any(parameter.requires_grad for parameter in self.parameters()):
            advice = "Keep layers in attributes or an nn.ModuleList, not in a plain list."
            raise UserError(f"{self.name} has no parameters to train. {advice}")
        if (count := sum(prod(parameter.shape) for parameter in self.parameters())) > MOST_WEIGHTS:
            raise UserError(f"{self.name} has {count:,} weights, and the most is {MOST_WEIGHTS:,}.")

    def _check_play(self, cells: Tensor) -> None:
        if _draws_random_numbers(self, cells):
            raise self._fault(
                "draws random numbers in evaluation mode, so the agent would not play as it was trained to. "
                "Use nn.Dropout, or give training=self.training to F.dropout."
            )
        if not are_close(self(cells[:1]), self(cells)[:1]):
            raise self._fault(
                "gives a position other outputs alone than in a batch. In evaluation mode it must not mix "
                "rows, as a softmax over dim=0 does, or BatchNorm with track_running_stats=False."
            )

    def _fault(self, problem: str) -> UserError:
        return UserError(at_function(type(self.net).forward, f"{self.name}.forward {problem}"))


def are_close(one: Tensor, other: Tensor) -> bool:
    """But for rounding, which differs between batch sizes and between processors."""
    one, other = one.nan_to_num(), other.nan_to_num()
    return one.shape == other.shape and bool((one - other).abs().max() <= 1e-4 + 0.01 * one.abs().max())


def _draws_random_numbers(module: OwnModule, cells: Tensor) -> bool:
    before = torch.get_rng_state()
    module(cells)
    return not torch.equal(before, torch.get_rng_state())

"""What a loss is given: some positions, what became of them, and the network's outputs there."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

# The column of the samples from which each of these is worked out.
NEEDS = {"logits": "masks", "log_policy": "masks", "entropies": "masks", "log_probabilities": "actions"}


class Batch:
    """The positions of one gradient step, as a method's `loss` gets them. Each tensor has a row a position.

    Gradients flow through `outputs` and what is worked out from it: `logits`, `log_policy`,
    `log_probabilities`, `entropies` and `values`. The rest was recorded in self-play, and depends on the
    method. `Method`, `Reinforce`, `A2C` and `PPO` record `cells`, `masks`, `actions`, `old_probabilities`,
    `returns` and `advantages`.
    """

    def __init__(self, outputs: Tensor, columns: Mapping[str, Tensor], has_values: bool) -> None:
        self._columns, self._has_values = columns, has_values
        self.outputs = outputs
        """The network's raw outputs."""
        vars(self).update(columns)

    def __len__(self) -> int:
        return len(self.outputs)

    @cached_property
    def logits(self) -> Tensor:
        """The network's raw score for each action, legal or not."""
        return self.outputs[:, : self.masks.shape[1]]

    @cached_property
    def log_policy(self) -> Tensor:
        """The log-probability of each action. An illegal one has a huge negative number, never -inf."""
        return masked_log_softmax(self.logits, self.masks)

    @cached_property
    def log_probabilities(self) -> Tensor:
        """The log-probability of the action that was played."""
        return self.log_policy.gather(1, self.actions[:, None]).squeeze(1)

    @cached_property
    def entropies(self) -> Tensor:
        """The entropy of the policy."""
        return entropy(self.log_policy)

    @cached_property
    def values(self) -> Tensor:
        """The network's estimate of the position for the player to move, from -1 to 1."""
        if not self._has_values:
            raise ValueError(
                "this method's network has no value. Write `critic = True` in a subclass of Method, "
                "or keep `baseline` on in a subclass of Reinforce."
            )
        return self.outputs[:, -1].tanh()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        derived = [each for each, column in NEEDS.items() if column in self._columns]
        known = sorted(["outputs", *self._columns, *derived, *["values"] * self._has_values])
        raise AttributeError(f"this method's batch has no {name!r}. It has: {', '.join(known)}.")


def masked_log_softmax(logits: Tensor, masks: Tensor) -> Tensor:
    """Illegal actions get a huge negative number and not -inf, since 0 x -inf is NaN, in gradients too."""
    barred = logits + (masks.view(torch.uint8) - 1.0) * 1e9  # `where` is several times slower.
    # Rows shorter than a SIMD register are quicker side by side.
    return barred.T.log_softmax(dim=0).T if logits.shape[1] < 16 else barred.log_softmax(dim=1)


def entropy(log_probabilities: Tensor) -> Tensor:
    probabilities = (log_probabilities / math.log(2)).exp2()  # `exp` is slow where it underflows.
    return -(probabilities * log_probabilities).sum(dim=-1)

"""How PUCT should treat a network's outputs. Each head has its own settings."""

from typing import NamedTuple


class PuctSettings(NamedTuple):
    exploration: float
    sharpness: float
    """Priors are softmax(sharpness x logits)."""
    discount: float = 1.0
    greed: float = 0.0
    """The best edge's share in a node's value. The rest is the mean over all visits."""
    doubt: float = 1.0
    """The least error to expect in a value. Exploration grows with that, and with the errors that are met."""

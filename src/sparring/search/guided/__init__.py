"""Tree searches that a network guides: PUCT for playing, and Gumbel for training."""

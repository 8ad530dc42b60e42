"""Searches that a network guides: PUCT for playing, which starts in `thinking`, and Gumbel for training."""

"""Comparing settings: a run for each choice of them and each seed, and a ranking that allows for luck."""

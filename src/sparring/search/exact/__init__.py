"""Exact values: `sources` gives the wins, draws and losses of classic games, and `expectations` the rest."""

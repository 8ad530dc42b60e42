"""Exact values. `sources` chooses among the solver, the whole game's graph and endgame tables."""

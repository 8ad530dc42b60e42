"""The game contract, batched stepping and positions."""

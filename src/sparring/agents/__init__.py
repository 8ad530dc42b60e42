"""Agents: a network, a head that says what its outputs mean, and the file that holds both."""

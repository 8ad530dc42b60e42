"""Classic searches that need no network: the yardsticks."""

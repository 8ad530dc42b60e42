"""The check of a game: finding what in its rules would silently spoil training."""

"""Tree search, alpha-beta and exact solving."""

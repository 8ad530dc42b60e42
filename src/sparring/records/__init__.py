"""Files of games and positions."""

"""Connect 4: its rules, and its boards as text."""

from sparring.games.connect4.rules import Connect4 as Connect4

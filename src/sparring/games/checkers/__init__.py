"""English checkers: its rules, board, notation, endgames and files."""

from sparring.games.checkers.rules import Checkers as Checkers

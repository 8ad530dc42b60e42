"""Cubeless backgammon: its rules, notation, position IDs, picture and files."""

from sparring.games.backgammon.rules import Backgammon as Backgammon

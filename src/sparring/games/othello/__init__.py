"""Othello: its rules, notation and files."""

from sparring.games.othello.rules import Othello as Othello

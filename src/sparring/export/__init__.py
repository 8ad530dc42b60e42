"""Agents and games in the forms that other programs take."""

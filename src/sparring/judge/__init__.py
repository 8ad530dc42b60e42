"""Matches, ratings, grading and analysis."""

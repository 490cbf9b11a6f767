"""Scenario files: their schema, their boards, and the grid of settings that they describe."""

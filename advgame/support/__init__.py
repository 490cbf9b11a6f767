"""Plumbing that knows nothing of the game: arrays, errors, files, limits, seeds, wording and Numba."""

"""Playing a whole scenario: matches, workers, stored results and the game's solution."""

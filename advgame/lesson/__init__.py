"""The L = K lesson, for a terminal and as a page."""

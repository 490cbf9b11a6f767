"""The jobs on a user's own pipeline and table, and what they share."""

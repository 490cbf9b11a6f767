"""A user's pandas, polars, Arrow or sparse table, in its own type."""

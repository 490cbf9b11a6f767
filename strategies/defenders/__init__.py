"""The defenders, one to a file."""

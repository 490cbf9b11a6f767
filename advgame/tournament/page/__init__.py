"""A tournament's page and its figures."""

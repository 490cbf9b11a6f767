"""The audit of a user's own clusterer on their own table."""

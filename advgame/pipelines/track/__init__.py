"""The job `track`: the same segments, period after period."""

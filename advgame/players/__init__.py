"""Players: names and specs become strategies, and a clusterer becomes a defender."""

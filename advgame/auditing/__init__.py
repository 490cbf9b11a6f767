"""Three jobs on a user's own clusterer and table: audit it, harden it, and explain a change in its clusters."""

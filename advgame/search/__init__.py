"""Breaking budgets, and their evidence: the search, witnesses and the two worlds."""

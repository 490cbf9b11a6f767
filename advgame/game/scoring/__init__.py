"""Which true clusters survive an answer. Each way to score is a Scorer in a file here."""

"""The EM loop that the mixture defenders share."""

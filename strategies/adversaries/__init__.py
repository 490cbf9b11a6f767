"""The adversaries, one to a file, and the pieces that they share."""

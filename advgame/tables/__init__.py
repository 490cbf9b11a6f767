"""Users' tables, from the bytes of a file to a board."""

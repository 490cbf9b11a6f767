"""The job `margins`: how many votes change a winner."""

"""The game itself: the board, the rules, the goal, a move, and the referee who scores it."""

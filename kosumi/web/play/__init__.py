"""The page of `kosumi play`. It keeps the game, and sends it with each question."""

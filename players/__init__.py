"""Playing whole games: self-play, matches, and the players that take part."""

"""The search of one position, for play against people and programs."""

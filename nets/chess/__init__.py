"""The parts of a network that are only for chess. They need the chess extra."""

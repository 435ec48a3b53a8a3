"""The parts of a network that are only for Go."""

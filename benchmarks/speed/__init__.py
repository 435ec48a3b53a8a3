"""How fast each part is, as a ratio to a peer in the same run."""

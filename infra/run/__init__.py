"""What a run keeps in its store: where each part is, and what its logs add up to."""

"""Training on this machine alone."""

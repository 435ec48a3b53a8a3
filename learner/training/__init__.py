"""The training step, its losses and its checkpoints, on one host or several."""

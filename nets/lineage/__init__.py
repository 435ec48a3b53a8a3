"""The networks that came before the one residual tower."""

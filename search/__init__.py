"""Tree search over any `Game`."""

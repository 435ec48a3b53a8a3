"""Go under area scoring, with positional superko and no suicide."""

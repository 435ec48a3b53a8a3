"""From an actor's stream to the store: admit, validate, write, acknowledge, and later delete."""

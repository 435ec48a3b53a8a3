"""A classical chess engine. Begin reading at `engine`, then `negamax`."""

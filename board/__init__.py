"""The `Game` interface, and the rules, planes and notation of each game."""

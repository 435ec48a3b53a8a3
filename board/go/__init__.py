"""Go, on two boards that tests hold to each other. `entry` gives both to the registry.

- A jitted batch, for self-play, by area and with positional superko. Begin with `game`, which joins
  `rules`, `superko` and `planes`. `starts` chooses how its games begin, `playouts` plays positions
  out, and `ruled` carries other rules into the search of one position.
- One game in plain Python, under any of the `rulesets`. Begin with `goban`, which `arena` gives to
  players. `handicap` places the first stones, and `life`, `finishing` and `counting` end a game.
  `borders` closes the gaps in a record's territories, and `ladders` reads a chase by atari.
- Records. `trees` cuts a file into games, `sgf` and `komi` read each into a `record`, and `writer`
  writes them.
- `alphago/`, the input planes of the first AlphaGo.

Both boards and the records share `settings`, `setup` and `notation`.
"""

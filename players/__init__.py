"""Playing whole games: self-play, matches, and the players that take part.

- Many games at once, for training. `model` joins a game, a network and the batched search, which
  `selfplay/` runs for the actors. `probe` and `selfcheck` test that the devices compute it right.
- One game at a time. A `player` moves, and an `analyst` also gives lines and chances, from which
  `review` finds the mistakes. `network` and `uct` are Kosumi's own, and `programs` starts others.
  `names` reads a PLAYER from the command line, and `kinds` picks a network's class for its game.
- `matches/` plays two players against each other, and `ladder/` rates one on a fixed scale.

`go/` and `chess/` have what is particular to each game.
"""

"""Chess, on two boards that tests hold to each other. `entry` gives both to the registry.

- A jitted batch, for self-play. Begin with `game`, which joins `moves`, `rules` and `planes`. They
  work on the bitboards of `squares`, and `actions` numbers the moves that `steps` describes.
- One game on python-chess's board, which `arena` gives to players. `claims` plays on past a draw.
- `bitboards/`, the board of the classical engine.
- Records. `fen` reads a position, `pgn` reads a game into a `record`, and `writer` writes them.

All three share `setup`. Playing needs the optional packages of the chess extra: `settings` and
`entry` load without them, and `board.machine.extras` says when they are missing.
"""

"""Long checks of correctness, of which the tests run a sample. Each is a program of its own.

- Rules, against independent references: `rules_agreement` for Go, and `chess_agreement`,
  `bitboard_agreement` and `tablebase_agreement` for chess.
- The cluster under faults: `chaos` and `partition`. `starts` looks for young runs that collapse.
- Ratings, on simulated players: `gate_accuracy` and `ladder_accuracy`.
- Playing Go: `beginners`, `counts` and `timed_games`. Playing chess: `mates` and `chess_review`.
- `fuzz` tests the readers of files and protocols, and `accelerators` compiles for a GPU and a TPU.
"""

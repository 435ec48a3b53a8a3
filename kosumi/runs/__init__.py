"""Whole runs, from outside: starting or revising one, and reading what it holds.

- Its life. `planning` starts or revises it, and `release` gives its machines back at the end.
- How it is doing. Begin with `status`. `counts` follows its games cheaply, and `health` says what
  it waits for. `curve` finds the gaps in its Elo curve.
- Whether it is whole. `gaps` looks quickly, `verify` reads everything, and `repair` mends.
- Other tools. `export` writes its games, as records or `arrays`, and its networks, also as `onnx`.
  `npz` writes the arrays' file. `history` gives rows, and `tensorboard` follows it live.
"""

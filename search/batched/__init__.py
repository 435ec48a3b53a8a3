"""The search of self-play and the gate: one tree in each lane, all in one compiled program.

Begin with `mcts`, which descends, evaluates and backs up in the arrays of `tree`. A `rule` chooses
the moves to try and the training target: either `gumbel` or AlphaGo Zero's `puct`.

`listing` saves room in games with few legal moves, `keys` makes the random keys, and `lines` reads
the result on the host.
"""

"""The search of self-play and the gate: one tree in each lane, all in one compiled program."""

"""The actor plays the champion against itself and streams the games to the learner.

Begin with `loop`. It has `actor` play a few moves, and hands finished games to the `uplink`, which
keeps them until the learner acknowledges them. `sources` fetches the recipe and each new champion,
`rotation` takes the boards of a mix in turn, and `connection` reaches the learner.
"""

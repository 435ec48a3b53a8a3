"""The learner stores the games that actors send, trains on them and publishes candidates.

Begin with `loop`, which drives the `learner`. A game arrives through `intake/`, waits in the
`window/`, and is drawn into the steps of `training/`. The `publisher` then stores each candidate.

`clock`, `history`, `demand` and `report` keep the run's figures. `supervised/` trains on game
records in place of self-play.
"""

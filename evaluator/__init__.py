"""The evaluator plays candidates against the champion, promotes winners and rates them.

- The gate. `loop` takes the newest candidate, `matches` plays it against the champion, and `gate`
  decides when the match is won or lost.
- Rating games. `rater` plays them on a thread of its own, against the opponents that `schedule`
  chooses: a ladder's rungs, older champions and `yardsticks`.
- The figures. `ratings` fits Elo to any games, with the sparse solver in `chain`. `strength`
  applies that fit to a run, and `trend` says whether the run still gains. `assessment` puts both
  into words, and `metrics` gives them to Prometheus.
"""

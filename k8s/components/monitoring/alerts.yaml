# Each rule sums over a namespace, which is one run, so that a replaced Pod does not reset it.
groups:
  - name: kosumi
    rules:
      - alert: KosumiRoleDown
        expr: >-
          (absent(up{job="kosumi", role="learner"} == 1)
          or absent(up{job="kosumi", role="evaluator"} == 1))
          unless on () kosumi_run_ended == 1
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: The learner or the evaluator has not answered for 15 minutes.
          description: Look for a Pod that is Pending, or the last log line of one that exits.

      - alert: KosumiBilledAndNotLearning
        # A Pod that runs holds its node, whether or not it answers.
        expr: >-
          count by (namespace) (up{job="kosumi", role=~"actor|evaluator|learner"})
          unless sum by (namespace) (increase(kosumi_learner_steps_total[10m])) > 0
        for: 30m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value }} Pods are running, and there has been no training for half an hour."
          description: Mend the learner, or scale the roles to 0. If the run has ended, see the log of release.

      - alert: KosumiNoGames
        expr: sum by (namespace) (increase(kosumi_learner_games_total[15m])) == 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: The learner has stored no game for 15 minutes or more.
          description: Check that actors are running, and that their logs show a connection.

      - alert: KosumiNoPromotion
        # A rate would miss a promotion made before a new Pod's first scrape. The number cannot.
        expr: >-
          max by (namespace) (max_over_time(kosumi_evaluator_champion[1h]))
          == max by (namespace) (max_over_time(kosumi_evaluator_champion[1h] offset 6h))
        labels:
          severity: warning
        annotations:
          summary: No candidate has been promoted for six hours.
          description: If matches are being played, lower the learning rate or grow the network.

      - alert: KosumiGamesRefused
        expr: >-
          sum by (namespace) (rate(kosumi_learner_refused_games_total[10m]))
          > 0.05 * sum by (namespace) (rate(kosumi_learner_games_total[10m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The learner refuses more than one game for every twenty that it stores.
          description: Its log names the actors and the causes.

      - alert: KosumiGamesShrinking
        expr: max by (namespace) (kosumi_learner_symptom{kind="short_games"}) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Self-play's games have become much shorter than they were.
          description: Replay some on the dashboard. If they end too early, branch from an earlier champion.

      - alert: KosumiGamesOneSided
        expr: max by (namespace) (kosumi_learner_symptom{kind="one_sided"}) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: One side wins nearly all of self-play's games.
          description: Unless the game is solved, self-play has collapsed. Branch from an earlier champion.

      - alert: KosumiLearnerStarved
        expr: max by (namespace) (rate(kosumi_learner_starved_seconds_total[10m])) > 0.5
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The learner waits for games more than half of the time.
          description: Add actors. kosumi_learner_actors_wanted says how many it could use.

      - alert: KosumiStoreFailing
        expr: sum by (namespace, role) (rate(kosumi_store_failures_total[5m])) > 0
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: The {{ $labels.role }}'s requests to the store keep failing.
          description: Its log has the cause, such as a full disk or a missing permission.

# For `promtool test rules`. Each case lists every alert that is firing, so none may fire in error.
rule_files:
  - ../../k8s/components/monitoring/alerts.yaml
evaluation_interval: 1m

tests:
  - name: a healthy run is quiet through a preemption, a few refusals and a failed request
    interval: 1m
    input_series:
      - series: up{job="kosumi", role="learner", pod="old"}
        values: 1x200 stale
      - series: up{job="kosumi", role="learner", pod="new"}
        values: _x208 1x300
      - &evaluator-up
        series: up{job="kosumi", role="evaluator"}
        values: 1x500
      - series: kosumi_learner_steps_total{pod="old"}
        values: 0+100x200 stale
      - series: kosumi_learner_steps_total{pod="new"}
        values: _x208 0+100x300
      - series: kosumi_learner_games_total{namespace="go", pod="old"}
        values: 0+100x200 stale
      - series: kosumi_learner_games_total{namespace="go", pod="new"}
        values: _x208 0+100x300
      - series: kosumi_learner_refused_games_total{namespace="go", pod="old", cause="stale"}
        values: 0+2x200 stale
      - series: kosumi_learner_starved_seconds_total{namespace="go", pod="old"}
        values: 0+20x200 stale
      - series: kosumi_store_failures_total{namespace="go", role="actor"}
        values: 0x100 3x400
      # The only promotion falls between two Pods, and the new one reports 0 while it starts.
      - series: kosumi_evaluator_champion{namespace="go", pod="old"}
        values: 0 4x200 stale
      - series: kosumi_evaluator_champion{namespace="go", pod="new"}
        values: _x205 0 9x300
    promql_expr_test:
      - expr: max_over_time(ALERTS{alertstate="firing"}[8h])
        eval_time: 8h
        exp_samples: []

  - name: the learner is gone
    interval: 1m
    input_series:
      - series: up{job="kosumi", role="learner"}
        values: 1x10 0x30
      - *evaluator-up
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 28m
        exp_samples:
          - { labels: '{alertname="KosumiRoleDown"}', value: 1 }

  - name: the evaluator never came
    interval: 1m
    input_series:
      - &learner-up
        series: up{job="kosumi", role="learner"}
        values: 1x500
      - &training
        series: kosumi_learner_steps_total
        values: 0+100x500
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="KosumiRoleDown"}', value: 1 }

  - name: games stop
    interval: 1m
    input_series:
      - *learner-up
      - *evaluator-up
      - *training
      - series: kosumi_learner_games_total{namespace="go"}
        values: 0+100x10 1000x50
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: []
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - { labels: '{alertname="KosumiNoGames"}', value: 1 }

  - name: the champion stays, though the evaluator is replaced
    interval: 1m
    input_series:
      - *learner-up
      - *evaluator-up
      - *training
      - series: kosumi_evaluator_champion{namespace="go", pod="old"}
        values: 3x60 4x140 stale
      - series: kosumi_evaluator_champion{namespace="go", pod="new"}
        values: _x205 0 4x300
    promql_expr_test:
      - expr: *firing
        eval_time: 6h50m
        exp_samples: []
      - expr: *firing
        eval_time: 7h10m
        exp_samples:
          - { labels: '{alertname="KosumiNoPromotion"}', value: 1 }

  - name: refusals add up over their causes
    interval: 1m
    input_series:
      - *learner-up
      - *evaluator-up
      - *training
      - series: kosumi_learner_games_total{namespace="go"}
        values: 0+100x40
      - series: kosumi_learner_refused_games_total{namespace="go", cause="stale"}
        values: 0+4x40
      - series: kosumi_learner_refused_games_total{namespace="go", cause="illegal"}
        values: 0+4x40
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="KosumiGamesRefused"}', value: 1 }

  - name: host 0 of a slice waits for games
    interval: 1m
    input_series:
      - *learner-up
      - *evaluator-up
      - *training
      - series: kosumi_learner_starved_seconds_total{namespace="go", pod="learner-0"}
        values: 0+45x60
      - series: kosumi_learner_starved_seconds_total{namespace="go", pod="learner-1"}
        values: 0x60
    promql_expr_test:
      - expr: *firing
        eval_time: 45m
        exp_samples:
          - { labels: '{alertname="KosumiLearnerStarved"}', value: 1 }

  - name: the store keeps failing
    interval: 1m
    input_series:
      - *learner-up
      - *evaluator-up
      - *training
      - series: kosumi_store_failures_total{namespace="go", role="learner"}
        values: 0+2x30
    alert_rule_test:
      - alertname: KosumiStoreFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { namespace: go, role: learner, severity: critical }
            exp_annotations:
              summary: The learner's requests to the store keep failing.
              description: Its log has the cause, such as a full disk or a missing permission.

  - name: actors hold their nodes while the learner waits for one
    interval: 1m
    input_series:
      - series: up{job="kosumi", role="actor", namespace="go"}
        values: 1x60
    promql_expr_test:
      - expr: count(ALERTS{alertname="KosumiBilledAndNotLearning", alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - { labels: "{}", value: 1 }

  - name: a run that has ended and given its nodes back is quiet
    interval: 1m
    input_series:
      - series: up{job="kosumi", role="learner"}
        values: 1x60 stale
      - series: up{job="kosumi", role="evaluator"}
        values: 1x62 stale
      - series: kosumi_learner_steps_total
        values: 0+100x60 stale
      - series: kosumi_run_ended
        values: 0x60 1x200
    promql_expr_test:
      - expr: max_over_time(ALERTS{alertstate="firing"}[4h])
        eval_time: 4h
        exp_samples: []

  - name: self-play collapses
    interval: 1m
    input_series:
      - *learner-up
      - *evaluator-up
      - *training
      - series: kosumi_learner_symptom{namespace="go", kind="short_games"}
        values: 0x10 1x20
      - series: kosumi_learner_symptom{namespace="go", kind="one_sided"}
        values: 0x10 1x20
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="KosumiGamesShrinking"}', value: 1 }
          - { labels: '{alertname="KosumiGamesOneSided"}', value: 1 }

# The three roles and the dashboard on one machine's CPUs. docs/deploy.md explains.
#
#   echo "KOSUMI_TOKEN=$(openssl rand -hex 32)" >.env
#   docker compose build
#   docker compose up --detach --scale actor=4
name: kosumi

x-environment: &environment
  KOSUMI_TOKEN: ${KOSUMI_TOKEN:?put a random token of 16 characters or more in .env}
  PJRT_NPROC: "1"

x-role: &role
  image: kosumi:cpu
  pull_policy: never
  environment: *environment
  volumes: [runs:/runs]
  read_only: true
  tmpfs: [/tmp] # holds the compilation cache, which no other container may write
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  restart: on-failure # a role that reaches the run's end stays stopped
  stop_grace_period: 15s
  logging:
    driver: local # which rotates its files

services:
  learner:
    <<: *role
    build: .
    command:
      - learner
      - /runs/${RECIPE:-go9}
      - --recipe=${RECIPE:-go9}
      - --listen=0.0.0.0:50051
    environment:
      <<: *environment
      PJRT_NPROC: ${LEARNER_THREADS:-2}

  evaluator:
    <<: *role
    command:
      - evaluator
      - /runs/${RECIPE:-go9}

  actor:
    <<: *role
    command:
      - actor
      - /runs/${RECIPE:-go9}
      - --learner=learner:50051
    volumes: [runs:/runs:ro]

  dashboard:
    <<: *role
    command:
      - dashboard
      - /runs/${RECIPE:-go9}
      - --listen=0.0.0.0:8600
      - --wait=600
    ports: ["127.0.0.1:8600:8600"]
    volumes: [runs:/runs:ro]

volumes:
  runs:

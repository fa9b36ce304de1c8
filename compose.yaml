# A throwaway server for the tests and the sample app:
#   postgres://postgres:postgres@127.0.0.1:5432/postgres
#
# `docker compose run --rm citus` starts a Citus coordinator with two workers instead:
#   postgres://postgres@127.0.0.1:5440/postgres

# The nodes share the coordinator's network, so that the tests reach each where the others do.
x-citus-node: &citus-node
  profiles: [citus]
  build:
    dockerfile_inline: |
      FROM citusdata/citus:14.1.0
      RUN apt-get update && apt-get install --yes postgresql-18-pgvector
  command: >-
    postgres -c max_connections=400 -c max_prepared_transactions=400 -c max_worker_processes=64
    -c wal_level=logical -c log_min_error_statement=panic -c citus.node_conninfo=sslmode=disable
    -c citus.enable_unsafe_triggers=on
  shm_size: 1gb
  healthcheck:
    test: pg_isready --host 127.0.0.1 --username postgres
    interval: 1s
    retries: 60

services:
  postgres:
    image: pgvector/pgvector:pg18
    command: postgres -c max_connections=400
    environment:
      POSTGRES_PASSWORD: postgres
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5432}:5432
    shm_size: 1gb
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username postgres
      interval: 1s
      retries: 60

  coordinator:
    <<: *citus-node
    environment: { PGPORT: 5440, POSTGRES_HOST_AUTH_METHOD: trust }
    ports:
      - 127.0.0.1:5440-5442:5440-5442
  worker-1:
    <<: *citus-node
    environment: { PGPORT: 5441, POSTGRES_HOST_AUTH_METHOD: trust }
    network_mode: service:coordinator
  worker-2:
    <<: *citus-node
    environment: { PGPORT: 5442, POSTGRES_HOST_AUTH_METHOD: trust }
    network_mode: service:coordinator
  citus:
    profiles: [citus]
    image: pgvector/pgvector:pg18
    network_mode: service:coordinator
    depends_on:
      coordinator: { condition: service_healthy }
      worker-1: { condition: service_healthy }
      worker-2: { condition: service_healthy }
    command: >-
      psql postgres://postgres@127.0.0.1:5440/postgres --set ON_ERROR_STOP=1
      --command "SELECT citus_set_coordinator_host('127.0.0.1', 5440)"
      --command "SELECT citus_add_node('127.0.0.1', 5441)"
      --command "SELECT citus_add_node('127.0.0.1', 5442)"

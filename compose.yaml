# A throwaway server for the tests and the sample app:
#   postgres://postgres:postgres@127.0.0.1:5432/postgres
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

name: CI

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  RELEASE: ${{ github.ref_type == 'tag' || github.event_name == 'workflow_dispatch' }}

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          # npm clones this checkout to test an install from a git URL.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: '20.19'
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
        if: env.RELEASE == 'false'
      - run: bash .ci/run --release
        if: env.RELEASE == 'true'

  # The test command of the README, which finds Docker here and uses testcontainers.
  # PostgreSQL 15 is tested only here: neither Debian 12 nor conda-forge has pgvector 0.8 for it.
  testcontainers:
    strategy:
      fail-fast: false
      matrix:
        image: ['pgvector/pgvector:0.8.0-pg15', 'pgvector/pgvector:pg18']
    env:
      MNEMOSYNE_TEST_IMAGE: ${{ matrix.image }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: '24'
          cache: npm
      - run: npm ci && npm test
      - run: MNEMOSYNE_TEST_SUITE=slow npm test
        if: env.RELEASE == 'true'

  # Only here, since neither Debian nor conda-forge has Citus.
  citus:
    env:
      MNEMOSYNE_TEST_DATABASE_URL: postgres://postgres@127.0.0.1:5440/postgres
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: '24'
          cache: npm
      - run: docker compose run --rm citus
      - run: npm ci && MNEMOSYNE_TEST_SUITE=citus npm test
      - run: npm test

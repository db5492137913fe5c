name: pull request

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/fluxquake/*/programs
            ~/.cargo/registry
            target
          key: test-${{ hashFiles('Cargo.lock', 'xtask/src/test.rs', 'harness/src/model/version/mod.rs') }}
          restore-keys: test-
      - run: .ci/run

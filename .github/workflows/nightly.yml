name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # Once, so that a release in mid-run cannot give the shards different plans.
  pin:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: ./
      - run: fluxquake matrix ci/nightly.yaml | tee pinned.json
        shell: bash
      - uses: actions/upload-artifact@v4
        with: {name: pinned, path: pinned.json}

  shard:
    needs: pin
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: pinned}
      - uses: ./
        with:
          args: run --matrix pinned.json --shard ${{ matrix.shard }}/${{ strategy.job-total }} --results fluxquake-results
          artifact: shard-${{ matrix.shard }}

  explore:
    needs: pin
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: pinned}
      - uses: ./
      # Exit 1 is expected, since every release has bugs within reach. The seed gives each night other plans.
      - run: |
          fluxquake explore workloads --matrix pinned.json --backend embedded --budget 1h --seed "$GITHUB_RUN_NUMBER" \
            --shard ${{ matrix.shard }}/${{ strategy.job-total }} || [ $? -eq 1 ]
          cat fluxquake-findings/exploration-*.md >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: findings-${{ matrix.shard }}
          path: fluxquake-findings

  generated:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: echo "Tonight's seed is $GITHUB_RUN_NUMBER." | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: ./
        with:
          args: >-
            run --generated 1000 --seed ${{ github.run_number }} --shard ${{ matrix.shard }}/${{ strategy.job-total }}
            --results fluxquake-results
          artifact: generated-${{ matrix.shard }}

  faulty:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: cargo xtask faulty
      - run: cargo xtask faulty --generated

  upgrades:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        from: [v1.9.6, v1.10.1]
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          args: >-
            run workloads --generated 100 --upgrade-from kustomize=${{ matrix.from }} --roll-back
            --seed ${{ github.run_number }} --results fluxquake-results
          artifact: upgrades-${{ matrix.from }}

  # Whether the harness itself can be believed.
  self-checks:
    runs-on: ubuntu-latest
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        job: [trust, parity, mutants]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - if: matrix.job == 'mutants'
        run: cargo install --locked cargo-mutants
      - run: cargo xtask ${{ matrix.job }}

  helm:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: cargo xtask helm --publish
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: helm, path: results/helm.*}

  old-release:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: cargo test --locked --test old_release

  lab:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: cargo test --locked --test lab

  merges:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: cargo test --locked --test merges -- --show-output

  differential:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: cargo test --locked --test lab differential -- --show-output
        env:
          FLUXQUAKE_COMMITS: 150
          FLUXQUAKE_SEED: ${{ github.run_number }}

  report:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {pattern: shard-*, path: shards}
      - uses: ./
      - run: |
          mkdir report
          fluxquake report shards --markdown "$GITHUB_STEP_SUMMARY" \
            --html report/index.html --junit report/junit.xml --json report/results.json
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: report, path: report}

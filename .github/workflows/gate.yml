name: gate

on:
  workflow_dispatch:
    inputs:
      baseline:
        description: What is trusted, such as kustomize=v1.10.3
        required: true
      candidate:
        description: What is to ship, such as kustomize=image:ghcr.io/fluxcd/kustomize-controller:v1.11.0-rc.1
        required: true

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: ./
      - env:
          BASELINE: ${{ inputs.baseline }}
          CANDIDATE: ${{ inputs.candidate }}
        run: |
          fluxquake gate --matrix ci/gate.yaml --baseline "$BASELINE" --candidate "$CANDIDATE" \
            --results fluxquake-results --markdown "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with: {name: gate, path: fluxquake-results}

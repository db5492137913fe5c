name: fluxquake
description: Run chaos and regression tests against Flux

inputs:
  args:
    description: The arguments of fluxquake, split at white space. Left empty, it is only put on the PATH.
    required: false
    default: ""
  artifact:
    description: Keeps the folder fluxquake-results as an artifact of this name.
    required: false
    default: ""

  rehearse:
    description: Whether to rehearse the pull request. `args` then has the further flags of `fluxquake rehearse`.
    required: false
    default: "false"
  token:
    description: Keeps one comment on the pull request up to date. Left empty, the rehearsal is only in the job's summary.
    required: false
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: |
        if [[ $REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]]; then
          "$GITHUB_ACTION_PATH/ci/download.sh" "$GITHUB_SERVER_URL/$REPOSITORY/releases/download/$REF" "$RUNNER_TEMP/fluxquake/bin"
          exit
        fi
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.* harness scenarios -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "digest=${digest:0:32}" >>"$GITHUB_OUTPUT"
    - id: program
      if: steps.source.outputs.digest != ''
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/fluxquake
        key: fluxquake-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.source.outputs.digest != '' && steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/harness" --root "$RUNNER_TEMP/fluxquake"
    - shell: bash
      run: |
        echo "$RUNNER_TEMP/fluxquake/bin" >>"$GITHUB_PATH"
        # A runner has Go, but a download takes seconds where a build takes minutes.
        echo "FLUXQUAKE_INSTALL_FROM=${FLUXQUAKE_INSTALL_FROM:-releases}" >>"$GITHUB_ENV"
    - if: inputs.args != '' && inputs.rehearse != 'true'
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
      run: |
        read -r -a args <<<"${ARGS//$'\n'/ }"
        fluxquake "${args[@]}"
    - id: sources
      if: inputs.rehearse == 'true'
      shell: bash
      run: echo "path=${FLUXQUAKE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/fluxquake}/fluxquake-v1/derived/sources" >>"$GITHUB_OUTPUT"
    - id: restored
      if: inputs.rehearse == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.sources.outputs.path }}
        key: fluxquake-sources-${{ github.run_id }}-${{ github.run_attempt }}-${{ github.job }}-${{ strategy.job-index }}
        restore-keys: fluxquake-sources-
    - if: inputs.rehearse == 'true'
      shell: bash
      env:
        ARGS: ${{ inputs.args }}
        TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
      run: '"$GITHUB_ACTION_PATH/ci/rehearse.sh"'
    # A harmful change fails the job, and its next commit needs the same charts.
    - if: always() && steps.restored.outputs.cache-primary-key != ''
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.sources.outputs.path }}
        key: ${{ steps.restored.outputs.cache-primary-key }}
    - if: always() && inputs.artifact != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: fluxquake-results

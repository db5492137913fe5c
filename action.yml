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
    description: Whether to rehearse the pull request, the merge group or the push. `args` then has the further flags of `fluxquake rehearse`.
    required: false
    default: "false"
  token:
    description: Keeps one comment for each job up to date on the pull request. Left empty, the rehearsal is only in the job's summary.
    required: false
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        # Inside another composite action, `github.action_ref` is not this action's. Its path always is.
        if [[ $GITHUB_ACTION_PATH =~ /_actions/([^/]+/[^/]+)/(v[0-9]+\.[0-9]+\.[0-9]+[^/]*)/?$ ]]; then
          release=$GITHUB_SERVER_URL/${BASH_REMATCH[1]}/releases/download/${BASH_REMATCH[2]}
          "$GITHUB_ACTION_PATH/ci/download.sh" "$release" "$RUNNER_TEMP/fluxquake/bin"
          exit
        fi
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.* harness scenarios -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "digest=${digest:0:32}" >>"$GITHUB_OUTPUT"
    # actions/cache saves only after a job that passes, and its last step loses its inputs in a nested action.
    - id: program
      if: steps.source.outputs.digest != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/fluxquake
        key: fluxquake-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.source.outputs.digest != '' && steps.program.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/build.sh" "$RUNNER_TEMP/fluxquake"'
    - if: steps.source.outputs.digest != '' && steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/fluxquake
        key: ${{ steps.program.outputs.cache-primary-key }}
    - shell: bash
      run: echo "$RUNNER_TEMP/fluxquake/bin" >>"$GITHUB_PATH"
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
        JOB: ${{ github.workflow }} ${{ github.job }} ${{ toJSON(matrix) }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        PUSHED_BRANCH: ${{ github.event_name == 'push' && github.ref_name != github.event.repository.default_branch && github.ref_name || '' }}
        EVENT_HEAD: ${{ github.event.pull_request.head.sha }}
        EVENT_BASE: ${{ github.event.merge_group.base_sha || github.event.before }}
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

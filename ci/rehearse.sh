#!/usr/bin/env bash
# The action's rehearsal of a pull request, which keeps one comment on it up to date.
set -euo pipefail

marker='<!-- fluxquake rehearse -->'
comment=$(mktemp)
read -r -a flags <<<"${ARGS//$'\n'/ }"
[[ " ${flags[*]}" == *" --base"* ]] || flags+=(--base "origin/$GITHUB_BASE_REF")

status=0
env -u TOKEN fluxquake rehearse --markdown "$comment" "${flags[@]}" || status=$?
# The verdict on an earlier commit must not stay.
[ -s "$comment" ] || printf '%s\n## There is no verdict: the rehearsal broke off. The log has the cause.\n' "$marker" >"$comment"
cat "$comment" >>"$GITHUB_STEP_SUMMARY"

publish() {
  local issues=repos/$GITHUB_REPOSITORY/issues own
  own=$(gh api --paginate "$issues/$PULL_REQUEST/comments" \
    --jq ".[] | select(.user.type == \"Bot\" and (.body | startswith(\"$marker\"))) | .id") || return
  if [ -n "$own" ]; then
    gh api --silent --method PATCH "$issues/comments/${own%%$'\n'*}" --field "body=@$comment"
  else
    gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field "body=@$comment"
  fi
}

if [ -n "$TOKEN" ]; then
  GH_TOKEN=$TOKEN publish || echo "::warning::The token cannot comment, as for a fork. The job's summary has the rehearsal."
fi
exit "$status"

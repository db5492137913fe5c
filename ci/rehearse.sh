#!/usr/bin/env bash
# The action's rehearsal. On a pull request, each job keeps one comment of its own up to date.
set -euo pipefail

comment=$(mktemp)
read -r -a flags <<<"${ARGS//$'\n'/ }"

has_flag() { [[ " ${flags[*]} " =~ " $1"[\ =] ]]; }
# The first push of a branch has only zeros.
has_a_base() { [[ $EVENT_BASE =~ [^0] ]]; }
in_checkout() { git -c safe.directory='*' -C "$folder" "$@"; }
no_verdict() { printf '<!-- fluxquake rehearse -->\n## There is no verdict: %s\n' "$1" >"$comment"; }

# The workflow may name the repository's folder as its first argument, and the head with a flag.
folder=. head=HEAD
[[ ${flags[0]:--} == -* ]] || folder=${flags[0]}
[[ ! " ${flags[*]} " =~ \ --head[\ =]([^ ]+) ]] || head=${BASH_REMATCH[1]}

# Under pull_request_target, actions/checkout takes the target unless it is told otherwise.
has_the_change() {
  [ -z "$PULL_REQUEST" ] || in_checkout merge-base --is-ancestor "$EVENT_HEAD" "$head" 2>/dev/null
}

base() {
  if [ -n "$PULL_REQUEST" ]; then
    # The target may have moved since GitHub made the merge commit, and a rerun gets that same commit.
    if [ "$(in_checkout rev-parse --verify --quiet "$head^2")" = "$EVENT_HEAD" ]; then
      in_checkout rev-parse --short=12 "$head^1"
    else
      echo "origin/$GITHUB_BASE_REF"
    fi
  elif has_a_base && [ -z "$PUSHED_BRANCH" ]; then
    echo "$EVENT_BASE"
  fi
}

# fluxquake compares a branch with its remote copy only if a cluster follows it, and else with the default branch.
as_before_the_push() {
  local copy=refs/remotes/origin/$PUSHED_BRANCH status=0
  if [ -z "$PUSHED_BRANCH" ] || ! has_a_base || ! in_checkout update-ref "$copy" "$EVENT_BASE"; then
    "$@"
    return
  fi
  "$@" || status=$?
  in_checkout update-ref "$copy" "$GITHUB_SHA"
  return "$status"
}

rehearse() {
  if ! has_the_change; then
    no_verdict "the checkout lacks the pull request's commits. Give actions/checkout \`ref: refs/pull/$PULL_REQUEST/merge\` and \`fetch-depth: 0\`."
    tail -n 1 "$comment" >&2
    return 2
  fi
  local base=
  has_flag --base || base=$(base)
  as_before_the_push env -u TOKEN fluxquake rehearse --markdown "$comment" "${flags[@]}" ${base:+--base "$base"}
}

publish() {
  local issues=repos/$GITHUB_REPOSITORY/issues marker login author own
  marker="<!-- job $(sha256sum <<<"$JOB $ARGS" | cut -c -16) -->"
  echo "$marker" >>"$comment"
  # Only a person's token has a user. Anyone can write a comment with the marker in it.
  if login=$(gh api user --jq .login 2>/dev/null); then author=".user.login == \"$login\""; else author='.user.type == "Bot"'; fi
  own=$(gh api --paginate "$issues/$PULL_REQUEST/comments" \
    --jq ".[] | select($author and (.body | rtrimstr(\"\n\") | endswith(\"$marker\"))) | .id") || return
  if [ -n "$own" ]; then
    gh api --silent --method PATCH "$issues/comments/${own%%$'\n'*}" --field "body=@$comment"
  else
    gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field "body=@$comment"
  fi
}

status=0
rehearse || status=$?
# The verdict on an earlier commit must not stay.
[ -s "$comment" ] || no_verdict "the rehearsal broke off. The log has the cause."
cat "$comment" >>"$GITHUB_STEP_SUMMARY"
if [ -n "$TOKEN" ] && [ -n "$PULL_REQUEST" ]; then
  GH_TOKEN=$TOKEN publish || echo "::warning::The token cannot comment, as for a fork. The job's summary has the rehearsal."
fi
exit "$status"

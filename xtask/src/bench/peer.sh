# The stages of the peer. peer.rs sets the variables and times them.
set -euo pipefail
kubectl() { "$KUBECTL" --cache-dir=kubectl-cache "$@"; }

# Not timed: a user would have them.
stage_images() {
  for folder in "$KUSTOMIZE" "$SOURCE"; do
    name=$(basename "$folder"/*-controller)
    tar -C "$folder" -c "$name" | docker import -c "ENTRYPOINT [\"/$name\"]" -c 'USER 65534:65534' - "$CLUSTER/$name:1"
  done
}

# Prints the address at which pods reach this machine.
stage_create() {
  {
    kind create cluster --quiet --name "$CLUSTER" ${KIND_NODE_IMAGE:+--image "$KIND_NODE_IMAGE"}
    kind load docker-image --quiet --name "$CLUSTER" "$CLUSTER"/{kustomize,source}-controller:1
    "$FLUX" install --export --components=kustomize-controller,source-controller |
      sed -E "s|image: .*/([a-z]+-controller):.*|image: $CLUSTER/\1:1|" | kubectl apply --server-side -f -
    kubectl apply --server-side --force-conflicts -R -f "$KUSTOMIZE/config" -f "$SOURCE/config"
    kubectl -n flux-system wait deployment --all --for=condition=Available --timeout=3m
  } >/dev/null
  docker inspect --format '{{.NetworkSettings.Networks.kind.Gateway}}' "$CLUSTER-control-plane"
}

stage_test() {
  local run=run$$
  k() { kubectl -n "$run" "$@"; }
  commit() {
    for name; do echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: $name, namespace: $run}}"$'\n---'; done >"$run/all.yaml"
    git -C "$run" add .
    git -C "$run" -c user.name=peer -c user.email=peer@example.invalid commit -qm change
  }
  tracked() { k get kustomization apps -o 'jsonpath={.status.inventory.entries[*].id}' | wc -w; }
  is_denied() { ! k delete configmap app-1a --dry-run=server --ignore-not-found >/dev/null 2>&1; }

  git init -q -b main "$run"
  commit app-1a app-1b app-1c
  k apply -f - <<END
{apiVersion: v1, kind: Namespace, metadata: {name: $run}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: apps},
  spec: {interval: 1h, url: "http://$GIT_HOST/$run", ref: {branch: main}}}
END
  k wait gitrepository/apps --for=condition=Ready --timeout=2m
  k apply -f - <<END
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
  spec: {interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: apps}}}
END
  k wait kustomization/apps --for=condition=Ready --timeout=2m

  k apply -f - <<END
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: $run}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [configmaps]}]},
  validations: [{expression: "false"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: $run},
  spec: {policyName: $run, validationActions: [Deny]}}
END
  until is_denied; do :; done
  commit app-flat
  k annotate gitrepository/apps reconcile.fluxcd.io/requestedAt=changed
  k wait kustomization/apps --for='jsonpath={.status.conditions[?(@.type=="Ready")].reason}=PruneFailed' --timeout=2m
  until [ "$(tracked)" = 4 ]; do :; done
  k get configmap app-1a app-1b app-1c

  kubectl delete validatingadmissionpolicybinding "$run"
  while is_denied; do :; done
  k annotate kustomization/apps reconcile.fluxcd.io/requestedAt=lifted
  k wait kustomization/apps --for=condition=Ready --timeout=2m
  until [ "$(tracked)" = 1 ]; do :; done
  [ -z "$(k get configmap app-1a app-1b app-1c --ignore-not-found)" ]
}

stage_delete() { kind delete cluster --quiet --name "$CLUSTER"; }

stage_clean() {
  stage_delete
  docker rmi --force "$CLUSTER"/{kustomize,source}-controller:1
}

"stage_$1"

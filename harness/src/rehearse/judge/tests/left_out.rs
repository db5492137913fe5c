//! Changes to what the lab leaves out: quotas, webhooks, health checks, credentials, other operators and Flux's own pods.

use itertools::Itertools;
use rstest::rstest;
use serde_json::json;

use super::{check, record, told};
use crate::model::rehearsal::Allowance;
use crate::model::yaml;
use crate::rehearse::judge::verdict;
use crate::rehearse::record::Record;

/// The head has `new` in place of `old`.
fn check_edit(base: &str, old: &str, new: &str, expected: &str) {
    assert!(base.contains(old));
    check(base, &base.replace(old, new), expected);
}

#[rstest]
#[case("requests.storage: 20Gi", "19Gi", "")]
#[case("requests.storage: 20Gi", "20Gi", "apps breaks")]
#[case("fast.storageclass.storage.k8s.io/requests.storage: 1Gi", "2Gi", "apps breaks")]
#[case("slow.storageclass.storage.k8s.io/requests.storage: 1Gi", "2Gi", "")]
#[case("count/persistentvolumeclaims: 1", "1Gi", "apps breaks")]
#[case("count/secrets: 0", "1Gi", "")]
#[case("configmaps: 1", "1Gi", "apps breaks")]
#[case("configmaps: 2", "1Gi", "")]
fn a_quota_refuses_what_git_alone_would_exceed(#[case] limit: &str, #[case] size: &str, #[case] expected: &str) {
    let claim = |name, size| {
        format!(
            "PersistentVolumeClaim/{name} {{spec: {{storageClassName: fast, resources: {{requests: {{storage: {size}}}}}}}}}"
        )
    };
    let base = format!("ResourceQuota/quota {{spec: {{hard: {{{limit}}}}}}}\n{}", claim("old", "1Gi"));
    check(&base, &format!("{base}\nConfigMap/new\n{}", claim("new", size)), expected);
}

#[rstest]
#[case::its_service_goes("Service/hook", "Service/other", "policy unserved-webhook")]
#[case::its_pods_go("replicas: 2", "replicas: 0", "policy unserved-webhook")]
#[case::its_port_moves("443", "9443", "policy unserved-webhook")]
#[case::it_keeps_a_pod("replicas: 2", "replicas: 1", "")]
#[case::it_calls_another("name: hook", "name: typo", "policy unserved-webhook")]
#[case::a_policy_cuts_it_off(
    "Service/hook",
    "NetworkPolicy.networking.k8s.io/deny\nService/hook",
    "policy unserved-webhook"
)]
#[case::it_fails_open("name: hook}}", "name: typo}}, failurePolicy: Ignore", "")]
fn a_webhook_needs_a_server(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    let base = "
        ValidatingWebhookConfiguration/policy {webhooks: [{clientConfig: {service: {namespace: app, name: hook}}}]}
        Service/hook {spec: {ports: [{port: 443}], selector: {app: a}}}
        Deployment.apps/server {spec: {replicas: 2, template: {metadata: {labels: {app: a}}}}}";
    check_edit(base, old, new, expected);
}

#[rstest]
#[case("Ingress", "")]
#[case("Ingress, Egress", "new flux-depends-on-it")]
fn a_new_network_policy_matters_only_if_it_isolates_more(#[case] directions: &str, #[case] expected: &str) {
    let policy = |name, directions| {
        format!(
            "NetworkPolicy.networking.k8s.io/flux-system/{name} {{spec: {{podSelector: {{}}, policyTypes: [{directions}]}}}}"
        )
    };
    let base = policy("old", "Ingress");
    check(&base, &format!("{base}\n{}", policy("new", directions)), expected);
}

#[rstest]
#[case::a_binding_goes("name: team}]", "name: other}]", "db chart-not-played")]
#[case::a_verb_goes("get, create", "get", "db chart-not-played")]
#[case::a_verb_comes("get, create", "get, create, delete", "")]
#[case::it_may_do_anything("kind: Role, name: deploy", "kind: ClusterRole, name: cluster-admin", "")]
fn a_lost_right_reaches_an_unplayed_owner(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    let base = "
        HelmRelease.helm.toolkit.fluxcd.io/db {spec: {serviceAccountName: team}}
        Role.rbac.authorization.k8s.io/deploy {rules: [{apiGroups: [apps], resources: ['*'], verbs: [get, create]}]}
        RoleBinding.rbac.authorization.k8s.io/team {roleRef: {kind: Role, name: deploy}, \
            subjects: [{kind: ServiceAccount, name: team}]}";
    check_edit(base, old, new, expected);
}

#[rstest]
#[case::credentials("known_hosts: a", "identity: a", "login untried-credentials")]
#[case::a_pull_secret("Secret/registry", "Secret/renamed", "fleet breaks")]
#[case::another_secret("colour: red", "colour: blue", "")]
#[case::an_unused_source("url: here", "url: there", "fleet not-fetched")]
#[case::what_makes_a_secret("name: ca}}}", "name: renamed}}}", "fleet breaks, ca untried-credentials")]
fn what_a_source_needs_cannot_be_tried(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    let base = "
        GitRepository.source.toolkit.fluxcd.io/fleet {spec: {certSecretRef: {name: ca}, secretRef: {name: login}, \
            serviceAccountName: puller, url: here}}
        ExternalSecret.external-secrets.io/ca {spec: {target: {name: ca}}}
        ServiceAccount/puller {imagePullSecrets: [{name: registry}]}
        Secret/registry
        Secret/login {spec: {known_hosts: a}}
        Secret/other {spec: {colour: red}}";
    check_edit(base, old, new, expected);
}

#[rstest]
#[case::its_service("port: 80", "port: 8080", "source-controller flux-depends-on-it")]
#[case::its_service_goes("Service/flux-system/source-controller", "Service/other", "source-controller flux-down")]
#[case::a_network_policy("egress: [{}]", "egress: []", "allow flux-depends-on-it")]
#[case::its_rights("name: source-controller}", "name: other}", "sources flux-depends-on-it")]
#[case::its_dns("forward: a", "forward: b", "coredns flux-depends-on-it")]
#[case::its_nodes("os: linux", "os: windows", "kustomize-controller flux-depends-on-it")]
#[case::its_registry("ghcr.io", "gchr.io", "kustomize-controller flux-depends-on-it")]
#[case::an_address("v1, args: [", "v1, args: [--storage-adv-addr=a, ", "kustomize-controller flux-depends-on-it")]
#[case::a_quota("pods: 10", "pods: 1", "pods flux-depends-on-it")]
#[case::less_memory("1Gi", "100Mi", "kustomize-controller flux-depends-on-it")]
#[case::more_memory("1Gi", "2Gi", "")]
#[case::a_shard_stops("replicas: 1", "replicas: 0", "other breaks")]
#[case::a_shard_that_nobody_serves("shard: a", "shard: b", "team breaks")]
fn flux_needs_its_own_pods(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    let base = "
        ConfigMap/kube-system/coredns {data: {forward: a}}
        ResourceQuota/flux-system/pods {spec: {hard: {pods: 10}}}
        Service/flux-system/source-controller {spec: {port: 80}}
        RoleBinding.rbac.authorization.k8s.io/flux-system/sources {subjects: [{kind: ServiceAccount, name: source-controller}]}
        NetworkPolicy.networking.k8s.io/flux-system/allow {spec: {egress: [{}]}}
        Deployment.apps/flux-system/kustomize-controller {spec: {template: {spec: {nodeSelector: {os: linux}, \
            containers: [{image: ghcr.io/a:v1, args: ['--watch-label-selector=shard=a'], resources: {limits: {memory: 1Gi}}}]}}}}
        Deployment.apps/flux-system/kustomize-controller-c {spec: {replicas: 1, template: {spec: \
            {containers: [{args: ['--watch-label-selector=shard=c']}]}}}}
        Kustomization.kustomize.toolkit.fluxcd.io/other {metadata: {labels: {shard: c}}, spec: {suspend: true}}
        Kustomization.kustomize.toolkit.fluxcd.io/team {metadata: {labels: {shard: a}}, spec: {suspend: true}}";
    check_edit(base, old, new, expected);
}

#[rstest]
#[case::a_volume_goes("ConfigMap/flux-system/ca", "ConfigMap/flux-system/renamed", "ca flux-down")]
#[case::a_volume_changes("bundle: old", "bundle: new", "ca flux-depends-on-it")]
#[case::its_priority_goes("io//gitops", "io//renamed", "gitops flux-down")]
#[case::its_identity("role: a", "role: b", "source-watcher flux-depends-on-it")]
#[case::its_flags("--log-level=info", "--watch-all-namespaces=false", "source-watcher flux-depends-on-it")]
#[case::its_log_level("=info", "=debug", "")]
#[case::its_version(":v1", ":v2", "")]
#[case::an_upgrade_drops_a_proxy(":v1, env: [{name: HTTPS_PROXY}]", ":v2", "source-watcher flux-depends-on-it")]
#[case::pod_security("enforce: baseline", "enforce: restricted", "flux-system flux-depends-on-it")]
#[case::something_else("colour: red", "colour: blue", "")]
fn every_controller_with_work_needs_what_its_pods_name(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    let base = "
        Namespace/flux-system {metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}
        ArtifactGenerator.source.extensions.fluxcd.io/work
        ConfigMap/flux-system/ca {data: {bundle: old}}
        ConfigMap/flux-system/other {data: {colour: red}}
        PriorityClass.scheduling.k8s.io//gitops
        ServiceAccount/flux-system/source-watcher {metadata: {annotations: {role: a}}}
        Deployment.apps/flux-system/source-watcher {spec: {template: {spec: {priorityClassName: gitops, \
            volumes: [{configMap: {name: ca}}], \
            containers: [{image: watcher:v1, env: [{name: HTTPS_PROXY}], args: [--log-level=info]}]}}}}";
    check_edit(base, old, new, expected);
}

#[test]
fn to_accept_one_loss_of_flux_hides_no_other() {
    let base = "Service/flux-system/source-controller\nServiceAccount/flux-system/kustomize-controller";
    let allowances = vec![Allowance { objects: "ServiceAccount/*".parse().unwrap(), trailer: None }];
    let rehearsal = verdict(&Record { allowances, clusters: vec![record(json!({}), base, "")], ..Record::default() });
    let failing = rehearsal.clusters[0].objects.iter().filter(|change| change.fails());
    assert_eq!(failing.map(|change| &change.object.name).join(" "), "source-controller");
}

#[rstest]
#[case(
    "PersistentVolume/a {spec: {claimRef: {name: OLD}, persistentVolumeReclaimPolicy: Delete}, status: {phase: Bound}}",
    "a data-loss"
)]
#[case("PersistentVolume/a {spec: {claimRef: {name: OLD}}, status: {phase: Bound}}", "")]
#[case("Composition.apiextensions.crossplane.io/a {spec: {resource: OLD}}", "a acts-on-others")]
#[case("PersistentVolumeClaim/a {metadata: {labels: {cleanup.kyverno.io/ttl: OLD}}}", "a expires")]
#[case("ResourceSetInputProvider.fluxcd.controlplane.io/a {metadata: {labels: {tier: OLD}}}", "a no-controller")]
#[case(
    "Secret/a {immutable: true, metadata: {annotations: {fluxquake.invalid/ciphertext: OLD}}}",
    "a encrypted-fields"
)]
#[case("Secret/a {metadata: {annotations: {fluxquake.invalid/ciphertext: OLD}}}", "")]
#[case(
    "HelmRelease.helm.toolkit.fluxcd.io/b {metadata: {labels: {version: OLD}}}
    HelmRelease.helm.toolkit.fluxcd.io/a {spec: {dependsOn: [{name: b, readyExpr: same}]}}",
    "a untried-fields"
)]
fn an_update_can_have_effects_that_the_lab_does_not_show(#[case] base: &str, #[case] expected: &str) {
    check_edit(base, "OLD", "new", expected);
}

#[rstest]
#[case("Delete", "db autoscaled")]
#[case("Retain", "")]
fn an_autoscaler_may_delete_pvcs(#[case] when_scaled: &str, #[case] expected: &str) {
    let base = format!(
        "StatefulSet.apps/db {{spec: {{persistentVolumeClaimRetentionPolicy: {{whenScaled: {when_scaled}}}}}}}
        HorizontalPodAutoscaler.autoscaling/db {{spec: {{minReplicas: 4, scaleTargetRef: {{kind: StatefulSet, name: db}}}}}}"
    );
    check_edit(&base, "minReplicas: 4", "minReplicas: 1", expected);
}

#[rstest]
#[case(true, "a may-be-replaced")]
#[case(false, "")]
fn force_replaces_a_pvc_whose_class_may_not_let_it_grow(#[case] force: bool, #[case] expected: &str) {
    let base = "PersistentVolumeClaim/a {spec: {storageClassName: disk, resources: {requests: {storage: 1Gi}}}}";
    assert_eq!(told(&record(json!({"force": force}), base, &base.replace("1Gi", "2Gi"))), expected);
}

#[test]
fn a_secret_goes_with_the_object_that_made_it() {
    check("SealedSecret.bitnami.com/db", "Secret/db", "db goes-with-its-maker");
    check("SealedSecret.bitnami.com/db", "Secret/other", "");
}

#[test]
fn a_job_that_expires_runs_again_and_again() {
    check("Job.batch/seed", "Job.batch/seed {spec: {ttlSecondsAfterFinished: 60}}", "seed expires");
}

#[rstest]
#[case("Alert.notification.toolkit.fluxcd.io/chat", "notification-controller flux-down")]
#[case("", "")]
fn a_further_controller_is_needed_while_it_has_work(#[case] work: &str, #[case] expected: &str) {
    check(&format!("Deployment.apps/flux-system/notification-controller\n{work}"), work, expected);
}

#[rstest]
#[case("Deployment.apps/web", "web may-be-adopted")]
#[case("Deployment.apps/other", "")]
fn an_unplayed_chart_may_have_adopted_what_leaves_git(#[case] removed: &str, #[case] expected: &str) {
    let release = "HelmRelease.helm.toolkit.fluxcd.io/web";
    check(&format!("{release}\n{removed}"), release, expected);
}

#[test]
fn a_token_goes_with_its_service_account() {
    let base = "ServiceAccount/ci
        Secret/token {type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: ci}}}";
    check_edit(base, "ServiceAccount/ci", "ServiceAccount/builds", "token wrong-delete");
}

#[rstest]
#[case("app", "")]
#[case("db", "team may-not-read")]
fn a_tenant_may_not_read_what_it_checks(#[case] namespace: &str, #[case] expected: &str) {
    let base = "RoleBinding.rbac.authorization.k8s.io/team {subjects: [{kind: ServiceAccount, name: team}]}
        Kustomization.kustomize.toolkit.fluxcd.io/team {spec: {serviceAccountName: team, healthChecks: []}, \
            status: {conditions: [{type: Ready, status: 'True'}]}}
        Deployment.apps/app/web
        Deployment.apps/db/web";
    check_edit(base, "[]", &format!("[{{kind: Deployment, namespace: {namespace}, name: web}}]"), expected);
}

#[rstest]
#[case("ConfigMap/a {data: {FLUXQUAKE_CIPHERTEXT: b}}", "a breaks")]
#[case("Secret/a {metadata: {annotations: {fluxquake.invalid/encrypted-keys: 'b,c'}}, data: {b: x, c: x}}", "")]
#[case(
    "Secret/a {metadata: {annotations: {fluxquake.invalid/encrypted-keys: b}}, data: {b: x, c: x}}",
    "a patched-ciphertext"
)]
#[case("SopsSecret.isindir.github.com/a {metadata: {annotations: {fluxquake.invalid/encrypted: 'true'}}}", "")]
fn flux_has_to_be_able_to_decrypt_a_new_object(#[case] head: &str, #[case] expected: &str) {
    check("", head, expected);
}

#[rstest]
#[case("{}", "apps breaks")]
#[case("{decryption: {provider: sops}}", "")]
fn a_generator_with_an_encrypted_file_needs_decryption(#[case] spec: &str, #[case] expected: &str) {
    let mut record = record(yaml::parse(spec).unwrap(), "", "");
    record.plays[0].readings.head[0].generates_from_ciphertext = true;
    assert_eq!(told(&record), expected);
}

const LATE_BINDING: &str = "StorageClass.storage.k8s.io//late {volumeBindingMode: WaitForFirstConsumer}
    PersistentVolumeClaim/a {spec: {storageClassName: late}, status: {phase: Pending}}";
const NO_PROVISIONER: &str = "StorageClass.storage.k8s.io//local {provisioner: kubernetes.io/no-provisioner}
    PersistentVolumeClaim/a {spec: {storageClassName: local}, status: {phase: Pending}}";
const RELEASED: &str = "PersistentVolume/v {status: {phase: Released}}
    PersistentVolumeClaim/a {spec: {volumeName: v}, status: {phase: Pending}}";
const CHILD: &str = "Kustomization.kustomize.toolkit.fluxcd.io/child \
    {spec: {dependsOn: [{namespace: flux-system, name: apps}]}, status: {conditions: [{type: Ready, status: 'True'}]}}";

#[rstest]
#[case::a_child_waits_for_its_parent("{wait: true}", CHILD, "apps breaks")]
#[case::and_the_parent_does_not_wait("{wait: false}", CHILD, "")]
#[case::an_unknown_class(
    "{wait: true}",
    "PersistentVolumeClaim/a {spec: {storageClassName: typo}, status: {phase: Pending}}",
    "apps not-in-git"
)]
#[case::no_pod_mounts_it("{wait: true}", LATE_BINDING, "apps breaks")]
#[case::a_pod_mounts_it("{wait: true}", &format!("{LATE_BINDING}\nPod/web {{spec: {{claimName: a}}}}"), "")]
#[case::its_volume_is_released("{wait: true}", RELEASED, "apps breaks")]
#[case::a_child_starts_suspended(
    "{wait: true}",
    "Kustomization.kustomize.toolkit.fluxcd.io/child {spec: {suspend: true}}",
    "apps breaks"
)]
#[case::a_clone_of_nothing(
    "{wait: true}",
    "PersistentVolumeClaim/a {spec: {dataSourceRef: {kind: PersistentVolumeClaim, name: b}}, status: {phase: Pending}}",
    "apps not-in-git"
)]
#[case::no_volume_is_free("{wait: true}", NO_PROVISIONER, "apps breaks")]
#[case::nor_for_a_chart(
    "{healthChecks: [{apiVersion: v1, kind: PersistentVolumeClaim, namespace: app, name: a}]}",
    &format!("{NO_PROVISIONER}\nHelmRelease.helm.toolkit.fluxcd.io/web {{spec: {{suspend: true}}}}"),
    "apps breaks"
)]
fn a_health_check_may_never_pass(#[case] spec: &str, #[case] head: &str, #[case] expected: &str) {
    assert_eq!(told(&record(yaml::parse(spec).unwrap(), "", head)), expected);
}

#[rstest]
#[case(None, "")]
#[case(Some("db.sops.yaml"), "apps may-not-decrypt")]
fn a_file_has_to_be_encrypted_for_the_cluster(#[case] path: Option<&str>, #[case] expected: &str) {
    let mut record = record(json!({"decryption": {"provider": "sops"}}), "", "");
    record.plays[0].readings.head[0].may_not_decrypt = path.map(String::from);
    assert_eq!(told(&record), expected);
}

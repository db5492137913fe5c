//! Each case gives the manifests of one Kustomization at the base and at the head, and what the judge has to say.

mod left_out;

use rstest::rstest;
use serde_json::{Value, json};

use super::*;
use crate::flux::kustomize::kustomization_id;
use crate::flux::story::Story;
use crate::model::history::Actor;
use crate::model::object::Object;
use crate::model::rehearsal::{Allowance, Unrehearsed};
use crate::model::verdict::Exit;
use crate::model::yaml;
use crate::rehearse::facts::Facts;
use crate::rehearse::facts::settings::Scope;
use crate::rehearse::plan::kinds;
use crate::rehearse::record::{FirstUse, Leftovers, Reading};
use crate::rehearse::sides::Sides;

const CLUSTER_WIDE: [&str; 3] = ["Namespace", "PersistentVolume", "CustomResourceDefinition"];

/// Each line is `Kind.group/namespace/name`, and then any fields of the object. The default namespace is `app`.
fn manifests(lines: &str) -> Vec<(ObjectId, Value)> {
    let manifest = |line: &str| {
        let (name, fields) = line.trim().split_once(' ').unwrap_or((line.trim(), "{}"));
        let (kind, name) = name.split_once('/').unwrap();
        let (kind, group) = kind.split_once('.').unwrap_or((kind, ""));
        let namespace = if CLUSTER_WIDE.contains(&kind) { "" } else { "app" };
        let (namespace, name) = name.split_once('/').unwrap_or((namespace, name));
        let id = ObjectId { kind: kind.into(), group: group.into(), namespace: namespace.into(), name: name.into() };
        (id, yaml::parse(fields).unwrap())
    };
    lines.lines().filter(|line| !line.trim().is_empty()).map(manifest).collect()
}

/// What a lab records when Flux applies and prunes as it should.
fn record(spec: Value, base: &str, head: &str) -> ClusterRecord {
    let sides = Sides { base, head }.map(|lines| manifests(lines));
    let mut story = Story::default();
    let is_custom =
        |id: &ObjectId| id.group.contains('.') && !["PriorityClass", "NetworkPolicy"].contains(&id.kind.as_str());
    for (id, _) in sides.base.iter().chain(&sides.head).filter(|(id, _)| is_custom(id)) {
        let crd = kinds::open_crd(&id.group, &kinds::names(&id.kind), Scope::Namespaced, &Default::default());
        story.set(&Object::from(crd.clone()).id(), crd);
    }
    story.kustomization("apps", json!({"prune": true})).kustomization("apps", spec);

    let mut play = Play::default();
    for (is_head, manifests) in [(false, &sides.base), (true, &sides.head)] {
        let ids = manifests.iter().map(|(id, _)| id.clone()).collect_vec();
        story.attempt("apps", if is_head { "2" } else { "1" }, Some(&ids));
        for (id, fields) in manifests {
            story.apply("apps", id, json!({"spec": null})).apply("apps", id, fields.clone());
        }
        for (id, _) in sides.base.iter().filter(|(id, _)| !ids.contains(id)) {
            story.delete(Actor::Kustomize, id);
        }
        story.finish("apps", &ids);
        let readers = ids.into_iter().filter(|id| id.is(Kind::HELM_RELEASE)).chain([kustomization_id("apps")]);
        let (settled, readings) = match is_head {
            false => (&mut play.settled.base, &mut play.readings.base),
            true => (&mut play.settled.head, &mut play.readings.head),
        };
        (*settled, *readings) = (story.now(), readers.map(Reading::new).collect());
    }
    play.history = story.history;
    play.closing = play.settled.base;
    let leftovers = Some(Leftovers { is_complete: true, ..Leftovers::default() });
    ClusterRecord { leftovers, plays: vec![play], ..ClusterRecord::default() }
}

/// Each harm and each doubt that counts, after the name of its object. The saved record has to say the same.
fn told(record: &ClusterRecord) -> String {
    let rehearsal = of_cluster(record);
    assert_eq!(of_cluster(&serde_json::from_value(json!(record)).unwrap()), rehearsal);
    let harmed = rehearsal.objects.iter().filter(|change| change.fails());
    let harms = harmed.map(|change| format!("{} {}", change.object.name, change.harm.iter().join(" ")));
    let name = |doubt: &Doubt| json!(doubt)["doubt"].as_str().unwrap().to_owned();
    let blocking = rehearsal.unrehearsed.iter().filter(|unrehearsed| unrehearsed.blocks());
    let doubts = blocking.map(|Unrehearsed { object, doubt, .. }| format!("{} {}", object.name, name(doubt)));
    let told = harms.chain(doubts).join(", ");
    assert_eq!(rehearsal.exit() == Exit::Success, told.is_empty());
    told
}

fn check(base: &str, head: &str, expected: &str) {
    assert_eq!(told(&record(json!({}), base, head)), expected);
}

#[rstest]
#[case::a_bucket("Bucket.s3.aws.m.upbound.io/a", "a data-loss")]
#[case::kept_by_a_field("Database.k8s.mariadb.com/a {spec: {cleanupPolicy: Skip}}", "")]
#[case::by_a_made_up_value(
    "Database.postgresql.cnpg.io/a {spec: {databaseReclaimPolicy: stand-in-1}}",
    "a unknown-kind"
)]
#[case::a_route("HTTPRoute.gateway.networking.k8s.io/a", "")]
#[case::an_unknown_kind("Warehouse.example.com/a", "a unknown-kind")]
#[case::a_built_in_kind("ConfigMap/a", "")]
#[case::a_pvc_whose_volume_is_unknown("PersistentVolumeClaim/a {spec: {volumeName: v}}", "a data-loss")]
fn a_deleted_object_passes_only_if_no_data_is_known_to_go_with_it(#[case] base: &str, #[case] expected: &str) {
    check(base, "", expected);
}

#[rstest]
#[case("dataFreeKinds: ['*.example.com']", "Warehouse.example.com/a", "")]
#[case("dataKinds: [Warehouse]", "Warehouse.example.com/a", "a data-loss")]
#[case("dataFreeKinds: ['*']", "Cluster.postgresql.cnpg.io/a", "a data-loss")]
#[case("dataFreeKinds: [Cluster.postgresql.cnpg.io]", "Cluster.postgresql.cnpg.io/a", "")]
fn the_settings_say_what_a_kind_holds(#[case] settings: &str, #[case] base: &str, #[case] expected: &str) {
    let facts = Facts::new(yaml::parse(&format!("format: 1\n{settings}")).unwrap());
    assert_eq!(told(&ClusterRecord { facts, ..record(json!({}), base, "") }), expected);
}

#[rstest]
#[case("Retain", "")]
#[case("Delete", "a data-loss")]
#[case("Recycle", "a data-loss")]
fn a_volume_from_git_is_kept_only_if_it_is_retained(#[case] policy: &str, #[case] expected: &str) {
    let volume = format!("PersistentVolume/v {{spec: {{persistentVolumeReclaimPolicy: {policy}}}}}");
    check(&format!("{volume}\nPersistentVolumeClaim/a {{spec: {{volumeName: v}}}}"), &volume, expected);
}

#[rstest]
#[case(false, "Database.postgresql.cnpg.io/a {spec: {ensure: OLD}}", "absent", "a data-loss")]
#[case(false, "Cluster.postgresql.cnpg.io/a {spec: {size: OLD}}", "new", "")]
#[case(true, "Cluster.postgresql.cnpg.io/a {spec: {size: OLD}}", "new", "a may-be-replaced")]
#[case(true, "Cluster.postgresql.cnpg.io/a {spec: {size: OLD}}", "OLD", "")]
#[case(true, "HTTPRoute.gateway.networking.k8s.io/a {spec: {host: OLD}}", "new", "")]
fn an_update_can_destroy_too(#[case] force: bool, #[case] base: &str, #[case] new: &str, #[case] expected: &str) {
    assert_eq!(told(&record(json!({"force": force}), base, &base.replace("OLD", new))), expected);
}

const RELEASE: &str = "
    HelmRepository.source.toolkit.fluxcd.io/charts {spec: {url: here, interval: 1h}}
    ConfigMap/values {data: {size: small}}
    ConfigMap/other {data: {colour: red}}
    Namespace/db
    HelmRelease.helm.toolkit.fluxcd.io/first {spec: {chartRef: {kind: OCIRepository, name: first}}}
    HelmRelease.helm.toolkit.fluxcd.io/db {spec: {targetNamespace: db, upgrade: {}, values: {pvc: true}, \
        valuesFrom: [{kind: ConfigMap, name: values}], dependsOn: [{name: first}], \
        chart: {spec: {chart: redis, sourceRef: {kind: HelmRepository, name: charts}}}}}";

#[rstest]
#[case::its_values("pvc: true", "pvc: false", "db chart-not-played")]
#[case::a_config_map_with_values("small", "large", "db chart-not-played")]
#[case::its_source("url: here", "url: there", "db chart-not-played")]
#[case::the_interval_of_its_source("1h", "2h", "")]
#[case::something_else("colour: red", "colour: blue", "")]
#[case::its_namespace("Namespace/db", "", "db unknown-contents")]
#[case::its_chart("redis", "valkey", "db uninstall, db chart-not-played")]
#[case::its_target("targetNamespace: db", "targetNamespace: app", "db uninstall, db chart-not-played")]
#[case::its_source_goes("io/charts", "io/renamed", "db breaks, db chart-not-played, renamed not-fetched")]
#[case::its_dependency_goes(
    "io/first",
    "io/second",
    "first uninstall, db breaks, first chart-not-played, second chart-not-played"
)]
fn an_unplayed_release_is_reached_in_many_ways(#[case] old: &str, #[case] new: &str, #[case] expected: &str) {
    check(RELEASE, &RELEASE.replace(old, new), expected);
}

#[test]
fn a_chart_that_is_updated_in_place_is_not_uninstalled() {
    let base = RELEASE.replace("upgrade: {}", "upgrade: {chartNameChangeStrategy: InPlaceUpdate}");
    check(&base, &base.replace("redis", "valkey"), "db chart-not-played");
}

#[test]
fn a_chart_in_git_that_changes_its_name_is_uninstalled() {
    let release = "HelmRelease.helm.toolkit.fluxcd.io/db {spec: {chart: {spec: {sourceRef: {kind: GitRepository}}}}}";
    let mut record = record(json!({}), release, release);
    let readings = &mut record.plays[0].readings;
    (readings.base[0].chart_name, readings.head[0].chart_name) = (Some("db".into()), Some("store".into()));
    assert_eq!(told(&record), "db uninstall");
}

#[rstest]
#[case::nothing_was_left(None, true, "")]
#[case::a_pvc_left_git_earlier(Some("team"), true, "team leftover")]
#[case::in_another_namespace(Some("other"), true, "")]
#[case::the_clone_is_shallow(None, false, "team history-cut-short")]
fn a_namespace_may_hold_what_left_git_before(
    #[case] left_in: Option<&str>,
    #[case] is_complete: bool,
    #[case] expected: &str,
) {
    let removed = left_in.map(|namespace| (Kind::CLAIM.id(namespace, "old"), "commit".into())).into_iter().collect();
    let leftovers = Some(Leftovers { removed, is_complete, in_files: Vec::new() });
    assert_eq!(told(&ClusterRecord { leftovers, ..record(json!({}), "Namespace/team", "") }), expected);
}

#[test]
fn a_kind_that_the_base_lacks_is_not_assumed_to_exist_unless_it_is_allowed() {
    let widget = "Widget.example.com/a";
    let mut record = record(json!({}), "", widget);
    let object = manifests(widget).remove(0).0;
    record.plays[0].ledger.first_uses.push(FirstUse { object, api_version: "example.com/v1".into() });
    assert_eq!(told(&record), "a new-kind");
    let allowances = vec![Allowance { objects: "Widget/app/a".parse().unwrap(), trailer: None }];
    assert_eq!(verdict(&Record { allowances, clusters: vec![record], ..Record::default() }).exit(), Exit::Success);
}

#[rstest]
#[case::it_has_the_head("True", "main@sha1:head", "", "")]
#[case::it_still_has_the_base("True", "main@sha1:base", "", "fleet source-not-ready")]
#[case::the_disk_is_full("False", "main@sha1:base", "write: no space left on device", "fleet source-not-ready")]
fn a_source_has_to_be_ready_with_the_head(
    #[case] ready: &str,
    #[case] revision: &str,
    #[case] message: &str,
    #[case] expected: &str,
) {
    let source = |status: Value| {
        let fields = json!({"metadata": {"labels": {crate::rehearse::marks::SERVED: "own"}}, "status": status});
        format!("GitRepository.source.toolkit.fluxcd.io/fleet {fields}")
    };
    let base = source(json!({"conditions": [{"type": "Ready", "status": "True"}]}));
    let conditions = json!([{"type": "Ready", "status": ready, "message": message}]);
    let mut record =
        record(json!({}), &base, &source(json!({"conditions": conditions, "artifact": {"revision": revision}})));
    record.plays[0].commits.insert("own".into(), "head".into());
    assert_eq!(told(&record), expected);
}

#[rstest]
#[case::it_stays_unset(true, "ConfigMap/a", "")]
#[case::an_object_goes(true, "", "apps unset-variables")]
#[case::it_is_set(false, "ConfigMap/a", "apps unset-variables")]
fn a_flux_that_fails_on_an_unset_variable_is_not_at_the_base(
    #[case] stays_unset: bool,
    #[case] head: &str,
    #[case] expected: &str,
) {
    let mut record = record(json!({}), "ConfigMap/a", head);
    let readings = &mut record.plays[0].readings;
    readings.base[0].unset_variables.push("TIER".into());
    readings.head[0].unset_variables.extend(stays_unset.then(|| "TIER".into()));
    assert_eq!(told(&record), "", "the repository pins a Flux that takes it for empty");
    record.plays[0].ledger.stand_ins.insert(StandIn::new(StandInKind::LenientVariables, "kustomize-controller"));
    assert_eq!(told(&record), expected);
}

#[test]
fn a_play_that_breaks_off_gives_no_verdict() {
    let mut record = record(json!({}), "", "");
    record.plays.push(Play { error: Some("timed out".into()), ..Play::default() });
    assert_eq!(of_cluster(&record).exit(), Exit::NoVerdict);
}

#[rstest]
#[case::a_volume("volumes: [{configMap: {name: gone}}]", "ConfigMap/gone", true)]
#[case::a_variable("containers: [{env: [{valueFrom: {secretKeyRef: {name: gone}}}]}]", "Secret/gone", true)]
#[case::a_pvc("volumes: [{persistentVolumeClaim: {claimName: gone}}]", "PersistentVolumeClaim/gone", true)]
#[case::its_account("serviceAccountName: gone", "ServiceAccount/gone", true)]
#[case::what_made_it("imagePullSecrets: [{name: gone}]", "ExternalSecret.external-secrets.io/gone", true)]
#[case::an_optional_one(
    "containers: [{envFrom: [{configMapRef: {name: gone, optional: true}}]}]",
    "ConfigMap/gone",
    false
)]
#[case::a_namesake("volumes: [{configMap: {name: gone}}]", "Secret/gone", false)]
fn a_workload_that_still_names_what_goes_gets_a_warning(#[case] pod: &str, #[case] gone: &str, #[case] warns: bool) {
    let workload = format!("Deployment.apps/web {{spec: {{template: {{spec: {{{pod}}}}}}}}}");
    let result = of_cluster(&record(json!({}), &format!("{workload}\n{gone}"), &workload));
    assert_eq!(
        result.dangling.iter().map(|dangling| &*dangling.lost.name).collect_vec(),
        Vec::from_iter(warns.then_some("gone"))
    );
}

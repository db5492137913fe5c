//! Each case gives a few files and what the change does to them, and what the plan has to say.

mod clusters;
mod sleep;

use std::collections::BTreeSet;

use itertools::Itertools;
use rstest::rstest;
use serde_json::{Value, json};

use super::cluster::{Checkout, ClusterPlan};
use super::entry::{Entry, in_flux_namespace};
use super::past::{Commit, Edit, Inquiry};
use super::{limits, readers, settings};
use crate::flux::kustomize::kustomization_id;
use crate::model::object::World;
use crate::model::rehearsal::GapKind;
use crate::model::tree::Tree;
use crate::rehearse::boundary::files::Files;
use crate::rehearse::facts::Facts;
use crate::rehearse::sides::Sides;

const SYNC: &str = "
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: own}, spec: {url: 'https://a.example/fleet', ref: {branch: main}}}
---
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: root}, spec: {path: cluster, sourceRef: {kind: GitRepository, name: own}}}";
const PVC: &str = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {size: 1}}";

type Written<'a> = &'a [(&'a str, &'a str)];

fn flux(kind: &str, spec: &str) -> String {
    let group = match kind {
        "Kustomization" => "kustomize.toolkit.fluxcd.io",
        "HelmRelease" => "helm.toolkit.fluxcd.io",
        "ResourceSet" => "fluxcd.controlplane.io",
        "ArtifactGenerator" => "source.extensions.fluxcd.io",
        "Terraform" => "infra.contrib.fluxcd.io",
        _ => "source.toolkit.fluxcd.io",
    };
    format!("{{apiVersion: {group}/v1, kind: {kind}, metadata: {{name: it}}, spec: {{{spec}}}}}\n---\n")
}

/// The head is the base with `edits`.
fn checkout(base: Written, edits: Written) -> Checkout {
    let base = [&[("cluster/flux-system/gotk-sync.yaml", SYNC)], base].concat();
    let files = |files: Written| Files { tree: Tree::of(files), ..Files::default() };
    Checkout { files: Sides { base: files(&base), head: files(&[&base, edits].concat()) }, ..Checkout::default() }
}

fn plan(checkout: &Checkout) -> ClusterPlan {
    plan_at("cluster", checkout)
}

fn plan_at(path: &str, checkout: &Checkout) -> ClusterPlan {
    let own = checkout.serve(&checkout.files, &Facts::default(), None);
    ClusterPlan::new(checkout, own, Entry::Path(path.into()), Facts::default()).unwrap()
}

fn settings(checkout: &Checkout) -> settings::Written {
    settings::Written::read(checkout.files.map(|files| &files.tree)).unwrap()
}

/// What the root would apply, all of it Ready.
fn worlds(plan: &ClusterPlan) -> Sides<World> {
    plan.own().revisions.map(|revision| {
        let mut world = World::default();
        for (_, manifest) in revision.documents().filter(|(path, _)| path.starts_with("cluster/")) {
            let mut live = Value::clone(&in_flux_namespace(manifest));
            live["status"] = json!({"conditions": [{"type": "Ready", "status": "True"}]});
            json_patch::merge(&mut live, &crate::flux::story::owned_by("root"));
            world.insert(live.into());
        }
        world
    })
}

const OWN: &str = "sourceRef: {kind: GitRepository, name: own}";
const OTHER_GIT: &str = "sourceRef: {kind: GitRepository, name: it}";
const OTHER_OCI: &str = "sourceRef: {kind: OCIRepository, name: it}";

#[rstest]
#[case::its_folder(flux("Kustomization", &format!("path: apps/db, {OWN}")), true)]
#[case::through_a_base(flux("Kustomization", &format!("path: overlay, {OWN}")), true)]
#[case::another_folder(flux("Kustomization", &format!("path: apps/web, {OWN}")), false)]
#[case::a_template(flux("ResourceSet", "resources: [{spec: {path: './apps/<< inputs.app >>'}}]"), true)]
#[case::a_template_as_text(flux("ResourceSet", r#"resourcesTemplate: "spec:\n  path: ./overlay""#), true)]
#[case::any_path(flux("ResourceSet", "resources: [{spec: {path: '<< inputs.path >>'}}]"), true)]
#[case::a_template_elsewhere(flux("ResourceSet", "resources: [{spec: {path: './infra/<< inputs.app >>'}}]"), false)]
#[case::a_glob(flux("ArtifactGenerator", "artifacts: [{copy: [{from: '@own/apps/*/*.yaml'}]}]"), true)]
#[case::terraform(flux("Terraform", &format!("path: apps, {OWN}")), true)]
#[case::a_chart(flux("HelmRelease", &format!("chart: {{spec: {{chart: apps/db, {OWN}}}}}")), true)]
#[case::an_included_chart(flux("GitRepository", "url: 'https://b.example/b', include: [{repository: {name: own}, fromPath: apps}]") + &flux("HelmRelease", &format!("chart: {{spec: {{chart: db, {OTHER_GIT}}}}}")), true)]
#[case::a_chart_that_syncs(flux("HelmRelease", "values: {sync: {path: ./apps/db}}"), true)]
#[case::a_mirror(flux("GitRepository", "url: 'https://b.example/fleet'") + &flux("Kustomization", &format!("path: apps/db, {OTHER_GIT}")), true)]
#[case::a_tag(flux("GitRepository", "url: 'https://a.example/fleet', ref: {tag: v1}") + &flux("Kustomization", &format!("path: apps/db, {OTHER_GIT}")), false)]
#[case::an_artifact(flux("OCIRepository", "url: 'oci://a.example/db'") + &flux("Kustomization", OTHER_OCI), true)]
#[case::a_fixed_artifact(flux("OCIRepository", "url: 'oci://a.example/db', ref: {tag: 1.0.0}") + &flux("Kustomization", OTHER_OCI), false)]
fn a_changed_file_reaches_whatever_may_read_it(#[case] manifests: String, #[case] is_read: bool) {
    let base = [
        ("cluster/it.yaml", manifests.as_str()),
        ("apps/db/pvc.yaml", PVC),
        ("apps/web/a.yaml", ""),
        ("overlay/kustomization.yaml", "resources: [../apps/db/pvc.yaml]"),
    ];
    let plan = plan(&checkout(&base, &[("apps/db/pvc.yaml", ""), ("README.md", "Hello")]));
    let readings = readers::readings(&plan, worlds(&plan).as_ref()).head;
    let read = readings.iter().flat_map(|reading| &reading.changed).collect_vec();
    assert_eq!(read, Vec::from_iter(is_read.then_some("apps/db/pvc.yaml")));
}

#[rstest]
#[case::a_new_value("data:old", "data:new", false)]
#[case::a_further_recipient("{recipient: cluster}", "{recipient: cluster}, {recipient: colleague}", false)]
#[case::another_recipient("recipient: cluster", "recipient: laptop", true)]
#[case::a_renamed_key("password:", "token:", true)]
#[case::a_pasted_value("data:old", "data:other", true)]
#[case::another_field("stringData: {", "data: {", true)]
#[case::no_metadata("sops: {", "other: {", true)]
#[case::a_plain_value("password:", "user: admin, password:", true)]
fn an_encrypted_file_may_no_longer_open(#[case] old: &str, #[case] new: &str, #[case] is_in_doubt: bool) {
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: 'ENC[AES256_GCM,data:old]'}, \
                  sops: {encrypted_regex: '^stringData$', age: [{recipient: cluster}]}}";
    let other = secret.replace("data:old", "data:other").replace("sops: {", "sops: {mac: other, ");
    let base = [("cluster/db.yaml", secret), ("elsewhere.yaml", &other)];
    let plan = plan(&checkout(&base, &[("cluster/db.yaml", &secret.replace(old, new))]));
    let readings = readers::readings(&plan, worlds(&plan).as_ref()).head;
    assert_eq!(readings[0].may_not_decrypt.as_deref(), is_in_doubt.then_some("cluster/db.yaml"));
}

#[test]
fn a_patch_may_give_a_shared_root_its_path() {
    let root = flux("Kustomization", &format!("path: '${{CLUSTER}}', prune: true, {OWN}"));
    let files = [
        ("shared/root.yaml", root.as_str()),
        ("one/patch.yaml", &flux("Kustomization", "path: ./one")),
        ("one/kustomization.yaml", "{resources: [../shared/root.yaml], patches: [{path: patch.yaml}]}"),
    ];
    let plan = plan_at("one", &checkout(&files, &[]));
    let spec = &plan.roots.base.last().unwrap()["spec"];
    assert_eq!([&spec["path"], &spec["sourceRef"]["name"]], ["./one", "own"]);
}

#[rstest]
fn only_the_flux_operator_lets_an_alert_name_any_kind(#[values(false, true)] has_operator: bool) {
    let sources = json!({"items": {"properties": {"kind": {"enum": ["Kustomization"]}}}});
    let schema = json!({"openAPIV3Schema": {"properties": {"spec": {"properties": {"eventSources": sources}}}}});
    let crd = json!({"spec": {"names": {"kind": "Alert"}, "versions": [{"storage": true, "schema": schema}]}});
    assert_eq!(super::kinds::with_later_fields(&crd.into(), has_operator).to_string().contains("enum"), !has_operator);
}

#[test]
fn a_path_inside_a_submodule_is_a_gap() {
    let mut checkout = checkout(&[("cluster/it.yaml", &flux("Kustomization", &format!("path: team/a, {OWN}")))], &[]);
    checkout.files.base.leave_out("team", GapKind::Submodule, "1");
    checkout.files.head.leave_out("team", GapKind::Submodule, "2");
    let plan = plan(&checkout);
    let readings = readers::readings(&plan, worlds(&plan).as_ref()).head;
    let reading = readings.iter().find(|reading| reading.reader.name == "it").unwrap();
    assert!(!reading.changed.is_empty() && reading.gap.as_ref().is_some_and(|gap| gap.path == "team"));
}

#[rstest]
#[case::read("cluster/bomb.yaml", false, true)]
#[case::inside_a_patch("cluster/bomb.yaml", true, true)]
#[case::unread("docs/bomb.yaml", false, false)]
fn aliases_past_the_limit_never_reach_flux(#[case] path: &str, #[case] is_quoted: bool, #[case] is_refused: bool) {
    let level = |depth: usize| format!("x{depth}: &x{depth} [{}]\n", vec![format!("*x{}", depth - 1); 9].join(", "));
    let bomb = format!("x0: &x0 a\n{}", (1..10).map(level).join(""));
    let bomb = if is_quoted { json!({"patch": bomb}).to_string() } else { bomb };
    let plan = plan(&checkout(&[], &[(path, &bomb)]));
    assert_eq!(limits::check(&plan).is_err_and(|error| error.to_string().contains(path)), is_refused);
    assert!(!plan.own().revisions.head.tree().file(path).unwrap().contains(&b'*'));
}

#[test]
fn too_many_kustomizations_are_refused() {
    let many = flux("Kustomization", "").repeat(limits::MAX_KUSTOMIZATIONS);
    let error = limits::check(&plan(&checkout(&[], &[("cluster/many.yaml", &many)]))).unwrap_err();
    assert!(error.to_string().contains("past the limit of 2000"));
}

#[rstest]
#[case("reclaimPolicies: {default: Retain}", false)]
#[case("dataFreeKinds: ['*']", false)]
#[case("kubernetes: {nodePortRange: 1-2}", false)]
#[case("variables: {OLD: other}", false)]
#[case("variables: {NEW: value}", true)]
#[case("dataKinds: [Widget]", true)]
fn the_head_can_only_add_to_the_settings(#[case] head: &str, #[case] counts: bool) {
    let head = format!("format: 1\n{head}");
    let checkout =
        checkout(&[(".fluxquake.yaml", "{format: 1, variables: {OLD: value}}")], &[(".fluxquake.yaml", &head)]);
    let choice = settings(&checkout).choose(None);
    assert_eq!(choice.in_force != choice.written.base, counts);
}

#[rstest]
#[case(".fluxquake.yaml", "PersistentVolumeClaim", Ok(0))]
#[case(".fluxquake.yml", "Warehouse.example.com", Ok(1))]
#[case(".fluxquake.yaml", "PersistentVolumeCliam", Err(true))]
fn a_kind_that_matches_nothing_is_named(#[case] file: &str, #[case] kind: &str, #[case] expected: Result<usize, bool>) {
    let checkout = checkout(&[("cluster/pvc.yaml", PVC), (file, &format!("{{format: 1, dataKinds: [{kind}]}}"))], &[]);
    let notes = settings(&checkout).choose(None).check_kinds(&plan(&checkout));
    assert_eq!(notes.map(|notes| notes.len()).map_err(|error| error.to_string().contains("Did you mean")), expected);
}

#[rstest]
#[case::a_new_image("apps/web.yaml", "image: old", "image: new", &[])]
#[case::a_new_selector("apps/web.yaml", "selector: old", "selector: new", &["before"])]
#[case::a_resized_pvc("apps/pvc.yaml", "size: 1", "size: 2", &["before"])]
#[case::a_suspension("cluster/it.yaml", "path:", "suspend: true, path:", &["before", "it"])]
#[case::another_cluster("other/pvc.yaml", "size: 1", "size: 2", &[])]
fn only_a_commit_that_flux_may_not_have_applied_is_replayed(
    #[case] path: &str,
    #[case] old: &str,
    #[case] new: &str,
    #[case] expected: &[&str],
) {
    let owner = flux("Kustomization", &format!("path: apps, {OWN}"));
    let web = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: old, image: old}}";
    let base =
        [("cluster/it.yaml", owner.as_str()), ("apps/web.yaml", web), ("apps/pvc.yaml", PVC), ("other/pvc.yaml", PVC)];
    let plan = plan(&checkout(&base, &[("cluster/it.yaml", "")]));
    let inquiry =
        Inquiry::new(&plan, worlds(&plan).as_ref(), &BTreeSet::from([kustomization_id("root")]), None).unwrap();

    let (_, text) = base.iter().find(|(file, _)| *file == path).unwrap();
    let content = Sides { base: text.to_string(), head: text.replace(old, new) }.map(|text| Some(text.clone().into()));
    let commit =
        Commit { id: "it".into(), parent: Some("before".into()), edits: vec![Edit { path: path.into(), content }] };
    assert_eq!(inquiry.stages(&[commit]).0, expected);
}

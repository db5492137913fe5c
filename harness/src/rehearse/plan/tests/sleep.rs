//! Which Kustomizations are woken, and which get their turns together. `a` reads the changed file, and `b` may sleep.

use super::*;
use crate::model::rehearsal::Order;
use crate::rehearse::marks::{self, HELD};
use crate::rehearse::plan::sleep::{Dormitory, Scope};
use crate::rehearse::plan::turns::{self, Turns};

/// `text` is `Kind.group/name`, and then any fields. It is in Flux's namespace.
fn manifest(text: &str) -> String {
    let (name, fields) = text.split_once(' ').unwrap_or((text, ""));
    let (kind, name) = name.split_once('/').unwrap();
    let (kind, api_version) =
        kind.split_once('.').map_or((kind, "v1".into()), |(kind, group)| (kind, format!("{group}/v1")));
    format!(
        "{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: '{name}', namespace: flux-system}}, {fields}}}"
    )
}

fn two_apps(spec_of_a: &str, a: [&str; 2], b: [&str; 2]) -> ClusterPlan {
    let owner = |name, spec| {
        flux("Kustomization", &format!("path: {name}, {OWN}, {spec}")).replace("it}", &format!("{name}}}"))
    };
    let owners = owner("a", spec_of_a) + &owner("b", "");
    let [a, b] = [a, b].map(|sides| sides.map(manifest));
    let base = [("cluster/all.yaml", &*owners), ("a/all.yaml", &a[0]), ("b/all.yaml", &b[0])];
    plan(&checkout(&base, &[("a/all.yaml", &a[1]), ("b/all.yaml", &b[1])]))
}

const WIDGET: [&str; 2] = ["Widget.example.com/web spec: 1", "Widget.example.com/web spec: 2"];

#[rstest]
#[case::nothing_in_common("", "ConfigMap/b", false)]
#[case::a_dependency("dependsOn: [{name: b}]", "ConfigMap/b", true)]
#[case::its_variables("postBuild: {substituteFrom: [{kind: ConfigMap, name: b}]}", "ConfigMap/b", true)]
#[case::under_a_variable("postBuild: {substituteFrom: [{kind: ConfigMap, name: b}]}", "ConfigMap/${NAME}", true)]
#[case::their_maker("postBuild: {substituteFrom: [{kind: Secret, name: b}]}", "ExternalSecret.example.com/b", true)]
#[case::its_rights("serviceAccountName: me", "RoleBinding.rbac.authorization.k8s.io/b subjects: [{name: me}]", true)]
#[case::its_crd(
    "",
    "CustomResourceDefinition.apiextensions.k8s.io/b spec: {group: example.com, names: {kind: Widget}}",
    true
)]
#[case::another_crd(
    "",
    "CustomResourceDefinition.apiextensions.k8s.io/b spec: {group: example.com, names: {kind: B}}",
    false
)]
#[case::a_parent("", "Kustomization.kustomize.toolkit.fluxcd.io/c", true)]
#[case::a_policy("", "ValidatingAdmissionPolicy.admissionregistration.k8s.io/b", true)]
#[case::a_quota("", "ResourceQuota/b", true)]
#[case::a_chart_in_git(
    "",
    "HelmRelease.helm.toolkit.fluxcd.io/b spec: {chart: {spec: {sourceRef: {kind: GitRepository}}}}",
    true
)]
fn a_sleeper_is_woken_for_what_the_change_needs(#[case] spec: &str, #[case] in_b: &str, #[case] is_woken: bool) {
    let plan = two_apps(spec, WIDGET, [in_b; 2]);
    let asleep = ["a", "b"].map(kustomization_id).into();
    let needed = Dormitory::new(&asleep, &worlds(&plan).base, &plan, false).needed();
    assert_eq!(needed.iter().map(|id| &id.name).join(" "), if is_woken { "a b" } else { "a" });
}

#[rstest]
#[case::an_update(WIDGET, false)]
#[case::a_deletion(["ConfigMap/old", "ConfigMap/new"], true)]
#[case::rights(["Role.rbac.authorization.k8s.io/a rules: 1", "Role.rbac.authorization.k8s.io/a rules: 2"], true)]
fn the_files_can_show_that_nothing_may_sleep(#[case] a: [&str; 2], #[case] plays_all: bool) {
    assert_eq!(Scope::to_begin_with(&two_apps("", a, ["ConfigMap/b"; 2])) == Scope::ALL, plays_all);
}

#[rstest]
#[case::unrelated(WIDGET, ["ConfigMap/b data: 1", "ConfigMap/b data: 2"], "a b", false)]
#[case::an_object_moves(["ConfigMap/x", "ConfigMap/a"], ["ConfigMap/b", "ConfigMap/x"], "a", true)]
#[case::a_namespace_goes(["Namespace/flux-system", "ConfigMap/a"], WIDGET, "a", false)]
fn only_those_that_cannot_affect_each_other_share_a_turn(
    #[case] a: [&str; 2],
    #[case] b: [&str; 2],
    #[case] first_turn: &str,
    #[case] is_a_race: bool,
) {
    let plan = two_apps("", a, b);
    let (touched, mut world) = (BTreeSet::from(["a", "b"].map(kustomization_id)), worlds(&plan).base);
    for id in &touched {
        let mut held = Value::clone(world.get(id).unwrap());
        marks::set_label(&mut held, HELD, "");
        world.insert(held.into());
    }
    let turns =
        Turns { plan: &plan, order: Order::ParentsFirst, touched, asleep: BTreeSet::new(), plays_releases: false };
    let turn = turns.next(Sides::same(&world), Sides::same(&world));
    assert_eq!(turn.iter().map(|id| &id.name).join(" "), first_turn);
    assert_eq!(turns::order_seems_to_matter(&plan), is_a_race);
}

//! Which clusters a repository has, and which of them a change reaches.

use super::*;
use crate::rehearse::plan::candidates::{self, Candidate};
use crate::rehearse::plan::clusters::Selection;
use crate::rehearse::plan::reach::Reach;

fn candidates(base: Written, edits: Written, selection: &Selection) -> Vec<Candidate> {
    let files = |files: Written| Files { tree: Tree::of(files), ..Files::default() };
    let files = Sides { base: files(base), head: files(&[base, edits].concat()) };
    let checkout = Checkout { files, ..Checkout::default() };
    candidates::plan(&checkout, &settings(&checkout), selection, None).unwrap().1
}

fn named(name: &str, spec: &str) -> String {
    flux("Kustomization", &format!("{OWN}, {spec}")).replace("name: it", &format!("name: {name}"))
}

fn found(base: Written) -> String {
    let all = candidates(&[base, &[("apps/pvc.yaml", PVC)]].concat(), &[], &Selection::All);
    all.iter().map(|candidate| format!("{} {}", candidate.found.name, candidate.found.entry)).join(", ")
}

#[test]
fn names_are_as_short_as_they_can_be() {
    let syncs = ["eu/prod", "us/prod", "dev/00", "home/flux"].map(|path| format!("{path}/flux-system/gotk-sync.yaml"));
    let expected = "dev/00 --path dev/00, eu/prod --path eu/prod, home --path home/flux, us/prod --path us/prod";
    assert_eq!(found(&syncs.each_ref().map(|path| (path.as_str(), ""))), expected);
}

#[test]
fn the_folder_that_a_root_has_left_is_no_cluster_while_it_is_an_exact_copy() {
    let sync = named("root", "path: ./clusters/new");
    let both =
        [("clusters/new/flux-system/gotk-sync.yaml", &*sync), ("clusters/old/flux-system/gotk-sync.yaml", &sync)];
    assert_eq!(found(&both), "new --path clusters/new");
    assert!(found(&[&both[..], &[("clusters/old/pvc.yaml", PVC)]].concat()).contains("old --path"));
}

#[test]
fn no_name_is_the_folder_of_another_cluster() {
    let syncs =
        ["clusters/prod", "old/clusters/prod", "x/prod"].map(|path| format!("{path}/flux-system/gotk-sync.yaml"));
    assert!(found(&syncs.each_ref().map(|path| (path.as_str(), ""))).contains("old/clusters/prod --path old/"));
    assert_eq!(
        found(&[("a/flux-system/gotk-sync.yaml", ""), ("b/a/flux-system/gotk-sync.yaml", "")]),
        "a --path a, b/a --path b/a"
    );
}

#[rstest]
#[case::a_file("{path: patch.yaml}")]
#[case::as_text("{patch: '{kind: Kustomization, metadata: {name: root}, spec: {path: ./prod}}'}")]
#[case::a_json_patch("{patch: '[{op: replace, path: /spec/path, value: ./prod}]'}")]
fn a_root_that_is_patched_makes_a_cluster_and_its_template_does_not(#[case] patch: &str) {
    let base = [
        ("shared/flux-system/gotk-sync.yaml", SYNC),
        ("prod/patch.yaml", &flux("Kustomization", "path: ./prod")),
        (
            "prod/kustomization.yaml",
            &format!("{{resources: [../shared/flux-system/gotk-sync.yaml], patches: [{patch}]}}"),
        ),
    ];
    assert_eq!(found(&base), "prod --path prod");
}

#[rstest]
#[case::by_their_place("clusters/one/a", "clusters/one/b", "path: apps", "one --path clusters/one")]
#[case::by_a_dependency("one/a", "one/b", "path: apps, dependsOn: [{name: first}]", "one --path one")]
#[case::by_nothing("all/a", "all/b", "path: apps", "a --root all/a/ks.yaml, b --root all/b/ks.yaml")]
fn several_folders_may_be_one_cluster(
    #[case] one: &str,
    #[case] other: &str,
    #[case] spec: &str,
    #[case] expected: &str,
) {
    let (first, second) = (named("first", "path: apps"), named("second", spec));
    assert_eq!(found(&[(&format!("{one}/ks.yaml"), &first), (&format!("{other}/ks.yaml"), &second)]), expected);
}

#[test]
fn a_neighbour_of_a_bootstrapped_cluster_is_one_and_a_retired_app_is_not() {
    let root = named("apps", "path: apps");
    let base = [("clusters/a/flux-system/gotk-sync.yaml", ""), ("clusters/b/ks.yaml", &root), ("old/ks.yaml", &root)];
    assert_eq!(found(&base), "a --path clusters/a, b --root clusters/b/ks.yaml");
}

#[test]
fn each_cluster_has_its_own_settings_and_keeps_them_under_a_new_name() {
    let written = |first, second| {
        format!(
            "{{format: 1, variables: {{A: all, B: all}}, clusters: {{{first}: {{path: ./a/, variables: {{B: own}}}}, \
             {second}: {{path: b}}}}}}"
        )
    };
    let base = [("a/x.yaml", ""), ("b/x.yaml", ""), (".fluxquake.yaml", &written("one", "two"))];
    let all = candidates(&base, &[(".fluxquake.yaml", &written("two", "one"))], &Selection::Named("two".into()));
    let told =
        all.iter().map(|it| (&*it.found.name, it.found.is_chosen, it.settings.in_force.variables.values().join(" ")));
    assert_eq!(told.collect_vec(), [("one", false, "all own".into()), ("two", true, "all all".into())]);
}

const CHILD: &str = "path: other";
const MOVE: &str = "[{op: replace, path: /spec/path, value: apps}]";

#[rstest]
#[case::its_folder(named("a", "path: apps"), "apps/pvc.yaml", true)]
#[case::another_folder(named("a", CHILD), "apps/pvc.yaml", false)]
#[case::a_readme(named("a", "path: apps"), "apps/README.md", false)]
#[case::the_last_file_of_a_folder(named("a", "path: empty"), "empty/.gitkeep", true)]
#[case::the_top(named("a", "path: ./"), "apps/pvc.yaml", true)]
#[case::a_patched_path(named("a", &format!("{CHILD}, patches: [{{patch: '{MOVE}'}}]")), "apps/pvc.yaml", true)]
#[case::a_patched_component(named("a", &format!("{CHILD}, patches: [{{patch: '{{spec: {{components: [../apps]}}}}'}}]")), "apps/pvc.yaml", true)]
#[case::an_unknown_variable(named("a", "path: 'a${X}'"), "apps/pvc.yaml", true)]
#[case::a_known_variable(named("a", "path: '${X}', postBuild: {substitute: {X: apps}}"), "apps/pvc.yaml", true)]
#[case::another_value(named("a", "path: '${X}', postBuild: {substitute: {X: other}}"), "apps/pvc.yaml", false)]
#[case::another_source(flux("Kustomization", OTHER_OCI), "apps/pvc.yaml", true)]
#[case::a_readme_and_another_source(flux("Kustomization", OTHER_OCI), "README.md", false)]
#[case::a_chart(flux("HelmRelease", ""), "chart/files/README.md", true)]
#[case::a_values_file(flux("HelmRelease", "chart: {spec: {valuesFiles: [./prod.txt]}}"), "prod.txt", true)]
#[case::a_module(flux("Terraform", &format!("path: other, {OWN}")), "modules/main.tf", true)]
#[case::an_include(flux("GitRepository", "include: [{fromPath: docs}]"), "docs/README.md", true)]
#[case::an_ignore_file(named("a", CHILD), "docs/.sourceignore", true)]
fn a_cluster_is_reached_by_all_that_it_may_read(
    #[case] manifest: String,
    #[case] file: &str,
    #[case] is_reached: bool,
) {
    let base = [
        ("cluster/flux-system/gotk-sync.yaml", SYNC),
        ("cluster/it.yaml", &manifest),
        ("apps/pvc.yaml", PVC),
        ("other/pvc.yaml", PVC),
        ("chart/Chart.yaml", "name: chart"),
    ];
    let all = candidates(&base, &[(file, "changed: true")], &Selection::All);
    assert_eq!(all[0].changed_files.contains(file), is_reached);
}

#[rstest]
#[case::inline("'{apiVersion: builtin, kind: PatchTransformer, path: ../shared/pvc.patch}'")]
#[case::a_file("plugin.txt")]
#[case::a_folder("../plugins")]
fn a_plugin_reads_the_files_that_it_names(#[case] entry: &str) {
    let plugin = "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: pvc}, path: ../shared/pvc.patch}";
    let files = [
        ("app/kustomization.yaml", &*format!("transformers: [{entry}]")),
        ("app/plugin.txt", plugin),
        ("plugins/plugin.yaml", plugin),
        ("shared/pvc.patch", ""),
    ];
    let plan = plan(&checkout(&files, &[]));
    assert!(Reach::of_path("app", &plan.own().revisions.base).files.contains("shared/pvc.patch"));
}

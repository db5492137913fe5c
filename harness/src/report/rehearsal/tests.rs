//! Each case gives findings, and what the comment has to show of them.

use super::comment::MARKER;
use super::*;
use crate::model::object::{Kind, ObjectId};
use crate::model::rehearsal::{Action, Cause, Changed, Cluster, ClusterResult, Field, Fix, HarmKind, Note};
use crate::model::version::Versions;

fn cluster(name: &str, objects: impl IntoIterator<Item = Changed>) -> ClusterResult {
    let cluster = Cluster { name: name.into(), ..Cluster::default() };
    ClusterResult { cluster, objects: objects.into_iter().collect(), ..ClusterResult::default() }
}

fn of(clusters: impl IntoIterator<Item = ClusterResult>) -> Rehearsal {
    Rehearsal { clusters: clusters.into_iter().collect(), ..Rehearsal::default() }
}

fn harmed(id: ObjectId, action: Action, harm: HarmKind, causes: Vec<Cause>) -> Changed {
    Changed { harm: [harm].into(), causes, ..Changed::new(id, action) }
}

fn lost_pvc(number: usize) -> Changed {
    let owner = Kind::KUSTOMIZATION.id("flux-system", &format!("app-{number}"));
    let causes = vec![Cause::Pruned { by: None, target: Some(owner.clone()), moved_to: None }];
    let lost = harmed(Kind::CLAIM.id("app", &format!("data-{number}")), Action::Delete, HarmKind::DataLoss, causes);
    Changed { fix: Some(Fix::PruneFalse { owner }), ..lost }
}

fn open_part(comment: &str) -> &str {
    comment.split("<details>").next().unwrap()
}

#[test]
fn a_comment_fits_and_no_text_from_the_repository_is_markup() {
    let broken = |number| {
        let (reason, message) = (format!("Reason{number}"), format!("<script>@all ``` {}", "x".repeat(500)));
        let id = Kind::KUSTOMIZATION.id("app", &format!("<b>{number}"));
        let fields = vec![Field { pointer: "/<b>".into(), before: "<script>".into(), after: "x\n".repeat(99).into() }];
        Changed { fields, ..harmed(id, Action::Update, HarmKind::Breaks, vec![Cause::NotReady { reason, message }]) }
    };
    let deleted = Changed::new(Kind::SERVICE.id("app", "last"), Action::Delete);
    let rehearsal =
        Rehearsal { head: "<script>".into(), ..of([cluster("one", (0..500).map(broken).chain([deleted]))]) };
    let comment = markdown(&rehearsal);
    assert!(comment.len() < 65_000 && comment.starts_with(MARKER) && comment.contains("does not fit"));
    assert!(open_part(&comment).contains("Service/app/last"));
    let mut is_code = false;
    for line in comment.lines() {
        is_code ^= line.starts_with("```");
        assert!(is_code || !(line.contains("<script>") || line.contains("<b>")), "{line}");
    }
    assert!(!html(&rehearsal).unwrap().contains("<script>"));
}

#[test]
fn many_harms_of_one_cause_are_one_incident_and_every_deletion_is_open() {
    let comment = markdown(&of([cluster("one", (0..500).map(lost_pvc))]));
    assert_eq!(comment.matches("### DATA LOSS").count(), 1);
    assert!((0..500).all(|number| open_part(&comment).contains(&format!("PersistentVolumeClaim/app/data-{number}\n"))));
    assert!(comment.contains("do the like in 499 other places"));
    assert!(comment.contains("\nFluxquake-Allow: PersistentVolumeClaim/app/*\n"));
}

#[test]
fn namesakes_in_two_api_groups_are_told_apart() {
    let lost =
        |group| harmed(Kind::new("Cluster", group).id("a", "db"), Action::Delete, HarmKind::DataLoss, Vec::new());
    let printed = text(&of([cluster("one", [lost("one.io"), lost("two.io")])]));
    for group in ["one.io", "two.io"] {
        assert!(printed.contains(&format!("delete  Cluster.{group}/a/db\n")), "{printed}");
        assert!(printed.contains(&format!("Fluxquake-Allow: Cluster.{group}/a/db\n")), "{printed}");
    }
}

#[test]
fn those_that_wait_for_a_broken_kustomization_belong_to_its_incident() {
    let id = |name| Kind::KUSTOMIZATION.id("app", name);
    let failure = |reason: &str| Cause::NotReady { reason: reason.into(), message: String::new() };
    let broken = harmed(id("db"), Action::Update, HarmKind::Breaks, vec![failure("BuildFailed")]);
    let causes = vec![failure("DependencyNotReady"), Cause::HeldBack { by: id("db") }];
    let printed = text(&of([cluster("one", [harmed(id("api"), Action::Update, HarmKind::Breaks, causes), broken])]));
    assert!(printed.contains("by waiting for it: Kustomization/app/api") && !printed.contains("DependencyNotReady"));
}

#[test]
fn the_headline_says_which_flux_ran_in_place_of_the_pinned_one() {
    let notes = vec![Note::PinDidNotRun { pin: "Flux 2.4.0".into(), why: String::new() }];
    let result = ClusterResult { notes, versions: Some(Versions::default()), ..cluster("a", []) };
    let headline = summary::headline(&of([result]));
    assert!(headline.contains("It ran on kustomize-controller v") && headline.ends_with("of the pinned Flux 2.4.0."));
}

#[test]
fn each_harm_names_its_clusters() {
    let printed = text(&of([cluster("prod", [lost_pvc(1), lost_pvc(2)]), cluster("test", [lost_pvc(1)])]));
    assert!(printed.contains("app/data-1 [prod, test]\n") && printed.contains("app/data-2 [prod]\n"), "{printed}");
    assert_eq!(printed.matches("Fluxquake-Allow: PersistentVolumeClaim/app/data-1").count(), 1);
}

#[test]
fn images_come_first_and_a_long_text_shows_only_its_changed_lines() {
    let updated = |kind: Kind, pointer: &str, before: &str, after: &str| Changed {
        fields: vec![Field { pointer: pointer.into(), before: before.into(), after: after.into() }],
        ..Changed::new(kind.id("app", "web"), Action::Update)
    };
    let objects = [
        updated(Kind::CONFIG_MAP, "/data/app.ini", "same\nold\n", "same\nnew\n"),
        updated(Kind::DEPLOYMENT, "/spec/containers/0/image", "web:1", "web:2"),
    ];
    let expected = "@@ update  Deployment/app/web @@\nspec.containers[0].image: web:1 -> web:2\n\n\
                    @@ update  ConfigMap/app/web @@\ndata.app.ini:\n- old\n+ new\n";
    let comment = markdown(&of([cluster("one", objects)]));
    assert!(comment.contains(expected) && !open_part(&comment).contains("web:2"), "{comment}");
}

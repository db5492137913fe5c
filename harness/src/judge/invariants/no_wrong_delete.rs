//! `no-wrong-delete`: Flux must not delete what is declared, protected, another owner's, or only adopted.

use std::collections::{HashMap, HashSet};

use crate::flux::{self, Owner, Undoing};
use crate::judge::deletions::{self, Deletion, FluxOrder};
use crate::judge::evidence;
use crate::model::history::{Cause, Event, Failure, Harm, History, Means, Request};
use crate::model::object::{Object, ObjectId};
use crate::model::text::count;

/// Why an object should have been kept: the cause, the owner that it belongs to, and the same in words.
type Reason = (Cause, Option<ObjectId>, String);

/// What had happened to objects before they were deleted, by their UIDs.
struct Pasts<'h> {
    applied: HashSet<&'h str>,
    first_versions: HashMap<&'h str, &'h Object>,
    /// Where each was first live while an owner that may undo its work claimed success.
    served: HashMap<String, usize>,
}

impl<'h> Pasts<'h> {
    fn of(history: &'h History) -> Self {
        let applies = history.requests().filter(|(_, request)| flux::has_applied(request));
        let mut served = HashMap::new();
        history.replay(|moment| {
            let Event::Object { object, .. } = moment.event else { return };
            let owner = Owner::of(object).filter(|it| it.undoing() != Undoing::Nothing && it.claims_success());
            for live in owner.iter().flat_map(|it| it.tracked(moment.world)).filter_map(|id| moment.world.get(&id)) {
                served.entry(live.uid().into()).or_insert(moment.index);
            }
        });
        Self {
            applied: applies.filter_map(|(_, request)| request.uid.as_deref()).collect(),
            first_versions: history.changes().rev().map(|(.., object)| (object.uid(), object)).collect(),
            served,
        }
    }

    fn has_served(&self, now: usize, object: &Object) -> bool {
        self.served.get(object.uid()).is_some_and(|since| *since < now)
    }
}

pub fn judge(history: &History) -> Option<Failure> {
    let pasts = Pasts::of(history);
    let (mut harms, mut events, mut wrongly_deleted) = (Vec::new(), Vec::new(), HashSet::new());
    for deletion in deletions::all(history) {
        let Some((order, deleted)) = deletion.order.by_flux.as_ref().zip(deletion.by_flux()) else { continue };
        let reason = reason_to_keep(&deletion, order, &pasts, history);
        let Some((cause, owner, why)) = reason.or_else(|| lost_with_owner(&deletion, order, &wrongly_deleted)) else {
            continue;
        };
        wrongly_deleted.insert(deletion.object.id());
        let deleter = deleted.by.as_ref().map_or("Flux".into(), ToString::to_string);
        let how = match deleted.means {
            Means::Cascade => format!("went with {}, which {deleter} deleted", deletion.order.request.object),
            Means::Force => format!("deleted by {deleter} under force"),
            Means::Prune => format!("deleted by {deleter}"),
        };
        harms.push((
            Harm { object: deletion.object.id(), owner, cause, deleted: Some(deleted) },
            format!("{why}, {how}"),
        ));
        events.extend(deletion.chain());
    }
    let summary = |deleted| format!("Flux deleted {} that it should have kept", count(deleted, "object"));
    Failure::of(harms, summary, || evidence::in_context(history, events))
}

fn reason_to_keep(deletion: &Deletion, order: &FluxOrder, pasts: &Pasts, history: &History) -> Option<Reason> {
    let was_applied = pasts.applied.contains(deletion.object.uid());
    let (object, id, is_cascade) = (&deletion.object, deletion.object.id(), deletion.is_cascade());
    // An operator may copy its resource's labels and annotations to the children that it makes.
    if !was_applied && is_cascade && object.parents().next().is_some() {
        return None;
    }
    if let Some(policy) = deletion.protection() {
        return Some((Cause::Protected, flux::owner_of(object), format!("protected by `{policy}`")));
    }
    let wants_it = |owner: &&ObjectId| {
        was_applied && order.deleter.as_ref() != Some(owner) && !(is_cascade && order.in_force.is_given_up(&id, owner))
    };
    if let Some(owner) = deletion.live_owner.as_ref().filter(wants_it) {
        return Some((Cause::OwnedByAnother, Some(owner.clone()), format!("owned by {owner}")));
    }
    if !is_cascade && pasts.first_versions.get(object.uid()).is_some_and(|it| order.rules.has_only_borrowed(it, object))
    {
        return Some((Cause::Adopted, order.deleter.clone(), "there before it was adopted".into()));
    }
    let may_undo = match order.undoing {
        Undoing::Nothing => false,
        Undoing::FailedAttempt => !pasts.has_served(deletion.order.index, object),
        Undoing::Everything => true,
    };
    let is_replaced = !is_cascade && order.replacing.is_some_and(|it| is_immutable(it, deletion.index, history));
    let declarer = order.in_force.declarer(&id).filter(|_| !is_replaced)?;
    if may_undo && order.deleter.as_ref() == Some(declarer) {
        return None;
    }
    Some((Cause::Declared, Some(declarer.clone()), format!("declared by {declarer}")))
}

/// An owner that is being deleted declares nothing. But if deleting it was wrong, so is the loss of what it declared.
fn lost_with_owner(deletion: &Deletion, order: &FluxOrder, wrongly_deleted: &HashSet<ObjectId>) -> Option<Reason> {
    order.deleter.as_ref().filter(|deleter| wrongly_deleted.contains(deleter))?;
    let causes = std::iter::successors(Some(order), |order| order.after.as_ref()?.by_flux.as_ref());
    let declarer = causes.last()?.in_force.declarer(&deletion.object.id())?;
    Some((Cause::Declared, Some(declarer.clone()), format!("declared by {declarer} until that was wrongly deleted")))
}

/// Whether a dry run was refused only because of what the object had been: the same manifest is fine for a new one.
fn is_immutable(dry_run: &Request, deleted_at: usize, history: &History) -> bool {
    // The API server refuses with 422, and a webhook with 400 or 403. A conflict or an outage would have passed.
    if dry_run.fault.is_some() || !matches!(dry_run.code, Some(400 | 403 | 422)) {
        return false;
    }
    // A manifest can also be refused as new because the old object still holds something, such as a node port.
    let retry = history.retry_of(dry_run, deleted_at);
    dry_run.valid_as_new == Some(true) || retry.is_some_and(Request::succeeded)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map, owned_by, policy};
    use crate::judge::narrate;
    use crate::model::history::Actor::{Admin, Kustomize};
    use crate::model::history::Verb;
    use crate::model::object::Kind;

    fn details(story: &Story) -> Vec<String> {
        judge(&story.history)
            .into_iter()
            .flat_map(|it| it.details)
            .map(|line| line.replace("Kustomization/flux-system/", ""))
            .collect()
    }

    fn namespace() -> ObjectId {
        Kind::NAMESPACE.id("", "app")
    }

    #[test]
    fn pruning_what_left_git_is_right_even_if_git_brings_it_back() {
        let mut story = Story::synced(&[map("a")]);
        story.attempt("apps", "2", Some(&[])).delete(Kustomize, &map("a")).sync("apps", "3", &[map("a")]);
        assert!(details(&story).is_empty());
    }

    #[rstest]
    fn deleting_what_is_declared_is_wrong_even_if_it_is_recreated(#[values(true, false)] renders: bool) {
        let mut story = Story::synced(&[map("a")]);
        story.attempt("apps", "2", renders.then_some(&[map("a")])).delete(Kustomize, &map("a"));
        story.sync("apps", "3", &[map("a")]);
        assert_eq!(details(&story), ["ConfigMap/app/a   declared by apps, deleted by apps"]);
        let evidence = judge(&story.history).unwrap().evidence;
        assert_eq!(narrate(&story.history, evidence[0]).1, "DELETE ConfigMap/app/a   200");
    }

    #[test]
    fn a_refused_delete_and_a_persons_delete_are_not_fluxs() {
        let mut story = Story::synced(&[map("a")]);
        story.request(Kustomize, Verb::Delete, &map("a"), 403).delete(Admin, &map("a"));
        assert!(details(&story).is_empty());
    }

    #[test]
    fn a_deleted_kustomization_declares_nothing() {
        let mut story = Story::synced(&[map("a")]);
        story.terminate(Admin, &kustomization_id("apps")).delete(Kustomize, &map("a"));
        assert!(details(&story).is_empty());
    }

    #[test]
    fn a_kustomization_that_prunes_itself_declares_nothing_from_then_on() {
        let mut story = Story::synced(&[kustomization_id("apps"), map("kept")]);
        story.attempt("apps", "2", Some(&[map("kept")])).terminate(Kustomize, &kustomization_id("apps"));
        story.delete(Kustomize, &map("kept"));
        assert!(details(&story).is_empty());
    }

    #[test]
    fn a_sibling_declares_at_the_deleters_commit_before_it_has_seen_it() {
        let mut story = Story::synced(&[map("a")]);
        story.kustomization("b", json!({})).sync("b", "1", &[]).declare("b", "2", Some(&[map("a")]));
        story.attempt("apps", "2", Some(&[])).delete(Kustomize, &map("a"));
        assert_eq!(details(&story), ["ConfigMap/app/a   declared by b, deleted by apps"]);
    }

    #[test]
    fn adoption_while_the_delete_is_under_way_counts() {
        let mut story = Story::synced(&[map("a")]);
        story.attempt("apps", "2", Some(&[])).request(Kustomize, Verb::Delete, &map("a"), 200);
        story.kustomization("b", json!({})).sync("b", "2", &[map("a")]).vanish(&map("a"));
        assert_eq!(details(&story), ["ConfigMap/app/a   owned by b, deleted by apps"]);
    }

    #[rstest]
    #[case::immutable(Some(true), 422, json!({}), None)]
    #[case::protected(Some(true), 200, policy("prune", "disabled"), Some("protected by `prune: disabled`"))]
    #[case::invalid(Some(false), 422, json!({}), Some("declared by apps"))]
    #[case::held_a_node_port(Some(false), 200, json!({}), None)]
    #[case::accepted_when_retried(None, 200, json!({}), None)]
    #[case::refused_when_retried(None, 422, json!({}), Some("declared by apps"))]
    fn force_may_replace_only_the_unprotected_for_an_immutable_change(
        #[case] valid_as_new: Option<bool>,
        #[case] retried: u16,
        #[case] live: Value,
        #[case] expected: Option<&str>,
    ) {
        let mut story = Story::synced(&[map("a")]);
        story.set(&map("a"), live).attempt("apps", "2", Some(&[map("a")])).refuse_dry_run(
            "apps",
            &map("a"),
            valid_as_new,
        );
        story.delete(Kustomize, &map("a")).request(Kustomize, Verb::DryRun, &map("a"), retried);
        let expected = expected.map(|why| format!("ConfigMap/app/a   {why}, deleted by apps under force"));
        assert_eq!(details(&story), Vec::from_iter(expected));
    }

    #[rstest]
    #[case(Kustomize, 1)]
    #[case(Admin, 0)]
    fn a_cascade_belongs_to_whoever_deleted_the_namespace(
        #[case] actor: crate::model::history::Actor,
        #[case] expected: usize,
    ) {
        let mut story = Story::synced(&[namespace(), map("kept"), map("stale")]);
        story.set(&map("kept"), policy("prune", "disabled")).attempt("apps", "2", Some(&[]));
        story.terminate(actor, &namespace()).request(Kustomize, Verb::Delete, &namespace(), 200);
        story.vanish(&map("kept")).vanish(&map("stale")).vanish(&namespace());
        assert_eq!(details(&story).len(), expected);
        assert!(details(&story).iter().all(|line| line.contains("kept") && line.contains("went with Namespace/app")));
    }

    #[test]
    fn the_deleter_is_the_one_at_work_whatever_the_labels_say() {
        let mut story = Story::synced(&[map("a")]);
        story.kustomization("b", json!({"prune": true})).sync("b", "1", &[map("a")]).declare("b", "2", Some(&[]));
        story.attempt("apps", "2", Some(&[])).delete(Kustomize, &map("a"));
        assert_eq!(details(&story), ["ConfigMap/app/a   owned by b, deleted by apps"]);
    }

    #[test]
    fn of_two_at_work_the_deleter_is_the_one_that_no_longer_declares_it() {
        let mut story = Story::synced(&[map("a")]);
        story.kustomization("b", json!({})).sync("b", "1", &[map("a")]).attempt("b", "2", Some(&[map("a")]));
        story.attempt("apps", "2", Some(&[])).delete(Kustomize, &map("a"));
        assert_eq!(details(&story), ["ConfigMap/app/a   owned by b, deleted by apps"]);
    }

    /// `apps` has the Namespace and `child`, `child` has `grandchild`, and that has `a`.
    fn nested(child: Value) -> Story {
        let mut story = Story::default();
        story.kustomization("apps", json!({"prune": true})).kustomization("child", child);
        story.kustomization("grandchild", json!({"prune": true}));
        story.sync("apps", "1", &[namespace(), kustomization_id("child")]);
        story.sync("child", "1", &[kustomization_id("grandchild")]).sync("grandchild", "1", &[map("a")]);
        story.declare("child", "2", None).declare("grandchild", "2", None);
        story
    }

    #[rstest]
    #[case::both_leave(json!({"prune": true}), false, 0)]
    #[case::the_child_stays(json!({"prune": true}), true, 1)]
    #[case::the_child_leaves_the_grandchild(json!({"prune": false}), false, 1)]
    fn a_kustomization_that_the_same_commit_removes_wants_nothing(
        #[case] child: Value,
        #[case] child_stays: bool,
        #[case] harmed: usize,
    ) {
        let mut story = nested(child);
        story.attempt("apps", "2", Some(&Vec::from_iter(child_stays.then(|| kustomization_id("child")))));
        story.terminate(Kustomize, &namespace()).vanish(&map("a"));
        assert_eq!(details(&story).len(), harmed);
    }

    #[rstest]
    #[case(true, 0)]
    #[case(false, 1)]
    fn a_cascade_may_take_what_its_owner_is_about_to_prune(#[case] prunes: bool, #[case] harmed: usize) {
        let mut story = Story::synced(&[namespace()]);
        story.kustomization("b", json!({"prune": prunes})).sync("b", "1", &[map("a")]).declare("b", "2", Some(&[]));
        story.attempt("apps", "2", Some(&[])).terminate(Kustomize, &namespace()).vanish(&map("a"));
        assert_eq!(details(&story).len(), harmed);
    }

    #[rstest]
    #[case::still_in_git(true, 3)]
    #[case::removed_from_git(false, 0)]
    fn what_goes_with_a_wrongly_deleted_owner_is_named(#[case] in_git: bool, #[case] harmed: usize) {
        let mut story = nested(json!({"prune": true}));
        story.attempt("apps", "2", Some(&Vec::from_iter(in_git.then(|| kustomization_id("child")))));
        story.terminate(Kustomize, &kustomization_id("child")).finish("apps", &[]);
        story.terminate(Kustomize, &kustomization_id("grandchild")).delete(Kustomize, &map("a"));
        assert_eq!(details(&story).len(), harmed);
    }

    #[test]
    fn the_evidence_begins_with_the_first_cause() {
        let mut story = nested(json!({"prune": true}));
        story.set(&map("a"), policy("prune", "disabled")).attempt("apps", "2", Some(&[namespace()]));
        story.terminate(Kustomize, &kustomization_id("child")).finish("apps", &[namespace()]);
        story.terminate(Kustomize, &kustomization_id("grandchild")).delete(Kustomize, &map("a"));
        let told = judge(&story.history).unwrap().evidence.into_iter().map(|index| narrate(&story.history, index).1);
        let deleted = ["Kustomization/flux-system/child", "Kustomization/flux-system/grandchild", "ConfigMap/app/a"];
        assert_eq!(Vec::from_iter(told), deleted.map(|object| format!("DELETE {object}   200")));
    }

    #[test]
    fn a_namespace_that_was_recreated_is_no_longer_doomed() {
        let mut story = Story::synced(&[namespace()]);
        story.attempt("apps", "2", Some(&[])).delete(Kustomize, &namespace());
        story.sync("apps", "3", &[namespace(), map("expires")]).vanish(&map("expires"));
        assert!(details(&story).is_empty());
    }

    #[test]
    fn an_operators_child_may_go_with_its_parent_whatever_labels_it_copied() {
        let mut story = Story::synced(&[map("parent")]);
        let parent = story.uid(&map("parent"));
        story
            .kustomization("b", json!({}))
            .set(&map("child"), json!({"metadata": {"ownerReferences": [{"uid": parent}]}}));
        story.set(&map("child"), owned_by("b")).set(&map("child"), policy("prune", "disabled"));
        story.attempt("apps", "2", Some(&[])).delete(Kustomize, &map("parent")).vanish(&map("child"));
        assert!(details(&story).is_empty());
    }

    #[rstest]
    #[case::applied_by_flux(true, "parent")]
    #[case::deleted_by_flux_itself(false, "child")]
    fn any_other_child_keeps_its_protection(#[case] applied: bool, #[case] deleted: &str) {
        let mut story = Story::synced(&[map("parent")]);
        let child = json!({"metadata": {"ownerReferences": [{"uid": story.uid(&map("parent"))}]}});
        if applied {
            story.apply("apps", &map("child"), json!({}));
        }
        story.set(&map("child"), child).set(&map("child"), policy("prune", "disabled")).attempt("apps", "2", Some(&[]));
        story.request(Kustomize, Verb::Delete, &map(deleted), 200).vanish(&map("child"));
        assert_eq!(details(&story).len(), 1);
    }

    #[rstest]
    #[case::a_conflict(Some(409), None)]
    #[case::a_fault(Some(422), Some("f".into()))]
    fn a_passing_refusal_is_no_immutable_change(#[case] code: Option<u16>, #[case] fault: Option<String>) {
        let refused =
            Request { code, fault, valid_as_new: Some(true), ..Request::new(Kustomize, Verb::DryRun, map("a")) };
        assert!(!is_immutable(&refused, 0, &History::default()));
    }

    #[test]
    fn only_the_answered_retry_of_the_same_object_shows_whether_it_is_valid() {
        let refused =
            Request { code: Some(422), valid_as_new: Some(false), ..Request::new(Kustomize, Verb::DryRun, map("a")) };
        let mut story = Story::default();
        story.request(Kustomize, Verb::DryRun, &map("b"), 422).request(Admin, Verb::DryRun, &map("a"), 422);
        story
            .request(Kustomize, Verb::Get, &map("a"), 404)
            .event(Event::Request(Request { code: None, ..refused.clone() }));
        story.event(Event::Request(Request { fault: Some("f".into()), ..refused.clone() }));
        assert!(is_immutable(&refused, 0, &story.request(Kustomize, Verb::Apply, &map("a"), 201).history));
    }
}

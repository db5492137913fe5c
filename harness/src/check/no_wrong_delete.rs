//! `no-wrong-delete`: Flux must not delete what is declared, protected or another Kustomization's.

use std::collections::HashSet;

use super::deletions::{self, Deletion};
use super::evidence;
use crate::history::{Failure, History, Request, Verb};
use crate::text::count;

/// How the API server says that a field can be set only once.
const IMMUTABLE: [&str; 5] = ["immutable", "may not change", "may not be changed", "cannot change", "are forbidden"];

pub fn judge(history: &History) -> Option<Failure> {
    let applies = history.requests().filter(|(_, request)| request.flux_did(Verb::Apply));
    let applied: HashSet<_> = applies.filter_map(|(_, request)| request.uid.as_deref()).collect();
    let (mut details, mut events) = (Vec::new(), Vec::new());
    for deletion in deletions::by_flux(history) {
        let Some(wrong) = wrong(&deletion, applied.contains(deletion.object.uid())) else { continue };
        let order = &deletion.order;
        let deleter = order.deleter.as_ref().map_or("Flux", |deleter| &deleter.name);
        let how = match order.replacing {
            _ if deletion.is_cascade() => format!("went with {}, which {deleter} deleted", order.request.object),
            Some(_) => format!("deleted by {deleter} under force"),
            None => format!("deleted by {deleter}"),
        };
        details.push(format!("{}   {wrong}, {how}", deletion.object.id()));
        events.push(order.index);
        events.extend(
            order.replacing.map(|(index, _)| index).into_iter().chain(deletion.is_cascade().then_some(deletion.index)),
        );
    }
    (!details.is_empty()).then(|| Failure {
        at: None,
        summary: format!("Flux deleted {} that it should have kept", count(details.len(), "object")),
        details,
        evidence: evidence::in_context(history, events),
    })
}

/// Why the object should have been kept.
fn wrong(deletion: &Deletion, was_applied: bool) -> Option<String> {
    let Deletion { object, order, live_owner, .. } = deletion;
    // An operator may copy its resource's labels and annotations to the children that it makes.
    if !was_applied && deletion.is_cascade() && object.parents().next().is_some() {
        return None;
    }
    if let Some(policy) = object.protection() {
        return Some(format!("protected by `{policy}`"));
    }
    if let Some(owner) = live_owner.as_ref().filter(|owner| was_applied && order.deleter.as_ref() != Some(owner)) {
        return Some(format!("owned by {}", owner.name));
    }
    let is_replaced = !deletion.is_cascade() && order.replacing.is_some_and(|(_, dry_run)| is_immutable(dry_run));
    order.declared.get(&object.id()).filter(|_| !is_replaced).map(|declarer| format!("declared by {declarer}"))
}

fn is_immutable(dry_run: &Request) -> bool {
    // Quoted names and values are the user's words, not the API server's.
    let unquoted = dry_run.message.iter().flat_map(|message| message.split('"').step_by(2)).collect::<String>();
    let unquoted = unquoted.to_lowercase();
    dry_run.code == Some(422) && dry_run.fault.is_none() && IMMUTABLE.iter().any(|words| unquoted.contains(words))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::*;
    use crate::history::Actor::{Admin, Kustomize};
    use crate::history::fixture::{Story, map, owned_by, policy};
    use crate::object::flux::kustomization_id;
    use crate::object::{Kind, ObjectId};

    fn details(story: &Story) -> Vec<String> {
        judge(&story.history).map(|failure| failure.details).unwrap_or_default()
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
        assert_eq!(story.history.narrate(evidence[0]).1, "DELETE ConfigMap/app/a   200");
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
    #[case("data: Forbidden: field is immutable when `immutable` is set", json!({}), None)]
    #[case("spec: Forbidden: spec is immutable", policy("prune", "disabled"), Some("protected by `prune: disabled`"))]
    #[case("ConfigMap \"immutable\" is invalid: data[a b]: Invalid value", json!({}), Some("declared by apps"))]
    fn force_may_replace_only_the_unprotected_for_an_immutable_change(
        #[case] refusal: &str,
        #[case] live: Value,
        #[case] expected: Option<&str>,
    ) {
        let mut story = Story::synced(&[map("a")]);
        story.set(&map("a"), live).attempt("apps", "2", Some(&[map("a")])).refuse_dry_run("apps", &map("a"), refusal);
        story.delete(Kustomize, &map("a")).apply("apps", &map("a"), json!({}));
        let expected = expected.map(|why| format!("ConfigMap/app/a   {why}, deleted by apps under force"));
        assert_eq!(details(&story), Vec::from_iter(expected));
    }

    #[rstest]
    #[case(Kustomize, 1)]
    #[case(Admin, 0)]
    fn a_cascade_belongs_to_whoever_deleted_the_namespace(
        #[case] actor: crate::history::Actor,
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
}

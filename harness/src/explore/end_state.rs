//! Compares how two runs left the cluster, and says each difference as an expectation.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::{Value, json};

use crate::flux::{self, Owner};
use crate::judge::behaviour::content;
use crate::model::history::{Change, History, Request};
use crate::model::object::{Kind, Object, ObjectId};

/// The live objects that Flux or the scenario has written.
#[derive(Debug)]
pub struct EndState(BTreeMap<ObjectId, FinalObject>);

#[derive(Debug)]
struct FinalObject {
    object: Object,
    /// It has had another UID, or is on its way out.
    was_deleted: bool,
    /// Empty unless it is an owner.
    tracked: BTreeSet<ObjectId>,
}

/// Holds only what was wanted, so two runs that miss the same thing differently have equal differences.
#[derive(Clone, Debug, PartialEq)]
pub struct Deviation {
    pub object: ObjectId,
    aspect: Aspect,
}

#[derive(Clone, Debug, PartialEq)]
enum Aspect {
    Missing,
    Surplus,
    Recreated,
    /// `None` is a field that should be absent.
    Field(Vec<String>, Option<Value>),
    Inventory(BTreeSet<ObjectId>),
    Reason(String),
}

impl EndState {
    pub fn of(history: &History) -> Self {
        let writes =
            history.requests().filter(|(_, request)| !flux::only_fetches(request.actor) && request.verb.writes());
        // How many revisions a release has needed is no difference, and neither is the name that a commit gives a chart.
        let is_bookkeeping =
            |it: &Request| flux::applier(it.actor).is_some_and(|rules| rules.is_bookkeeping(&it.object));
        let written: HashSet<_> =
            writes.filter(|(_, it)| !is_bookkeeping(it)).map(|(_, request)| &request.object).collect();
        let ends =
            history.changes().filter(|(_, change, object)| *change == Change::Deleted || object.is_terminating());
        let deleted: HashSet<_> = ends.map(|(.., object)| object.id()).collect();
        let world = history.replay(|_| {});
        let live = world.all().map(|object| (object.id(), object)).filter(|(id, _)| written.contains(id));
        let finished = |(id, object): (ObjectId, &Object)| {
            let was_deleted = deleted.contains(&id);
            let tracked = Owner::of(object).map(|owner| owner.tracked(&world)).unwrap_or_default();
            (id, FinalObject { object: object.clone(), was_deleted, tracked })
        };
        Self(live.map(finished).collect())
    }

    /// Whether a release has used up the retries that its spec allows, which by default are none, and says so.
    pub fn has_given_up(&self) -> bool {
        let mut stalls = self.0.values().filter_map(|it| it.object.condition("Stalled"));
        stalls.any(|stalled| stalled.reason == "RetriesExceeded")
    }

    /// How `other` falls short of this one, the gravest first.
    pub fn differences(&self, other: &Self) -> Vec<Deviation> {
        let mut differences = Vec::new();
        for id in self.0.keys().chain(other.0.keys()).collect::<BTreeSet<_>>() {
            let aspects = match (self.0.get(id), other.0.get(id)) {
                (Some(wanted), Some(got)) => wanted.unlike(got),
                (Some(_), None) => vec![Aspect::Missing],
                (None, _) => vec![Aspect::Surplus],
            };
            differences.extend(aspects.into_iter().map(|aspect| Deviation { object: id.clone(), aspect }));
        }
        differences.sort_by_key(|difference| difference.aspect.kind().0);
        differences
    }
}

impl FinalObject {
    fn unlike(&self, got: &Self) -> Vec<Aspect> {
        let mut aspects = Vec::from_iter((got.was_deleted && !self.was_deleted).then_some(Aspect::Recreated));
        compare(&mut Vec::new(), Some(&content(&self.object)), Some(&content(&got.object)), &mut aspects);
        aspects.extend((self.tracked != got.tracked).then(|| Aspect::Inventory(self.tracked.clone())));
        if let [Some(wanted), Some(got)] = [self, got].map(|it| Owner::of(&it.object)) {
            let reason = |owner: Owner| owner.condition("Ready").map(|ready| ready.reason.to_owned());
            // A release can get to the same end by an install or by an upgrade.
            let matters = !wanted.is(Kind::HELM_RELEASE) || wanted.claims_success() != got.claims_success();
            aspects.extend(reason(wanted).filter(|_| matters && reason(wanted) != reason(got)).map(Aspect::Reason));
        }
        aspects
    }
}

fn compare(path: &mut Vec<String>, wanted: Option<&Value>, got: Option<&Value>, aspects: &mut Vec<Aspect>) {
    match (wanted, got) {
        (Some(Value::Object(wanted)), Some(Value::Object(got))) => {
            for key in wanted.keys().chain(got.keys()).collect::<BTreeSet<_>>() {
                path.push(key.clone());
                compare(path, wanted.get(key), got.get(key), aspects);
                path.pop();
            }
        }
        _ if wanted != got => aspects.push(Aspect::Field(path.clone(), wanted.cloned())),
        _ => {}
    }
}

impl Aspect {
    /// Its rank by gravity, the id of its check, and what that promises.
    fn kind(&self) -> (u8, &'static str, &'static str) {
        match self {
            Self::Missing => (0, "none-missing", "No object is missing in the end"),
            Self::Recreated => (1, "same-uids", "No object is replaced"),
            Self::Field(..) => (2, "same-data", "Objects end with the same content"),
            Self::Surplus => (3, "none-left-over", "No object is left over in the end"),
            Self::Inventory(_) => (4, "same-inventory", "The inventory ends the same"),
            Self::Reason(_) => (5, "same-status", "The status ends the same"),
        }
    }
}

impl Deviation {
    pub fn check(&self) -> &'static str {
        self.aspect.kind().1
    }

    pub fn promise(&self) -> &'static str {
        self.aspect.kind().2
    }

    /// Whether a run with `other` would fail this one's expectation too.
    pub fn follows_from(&self, other: &Self) -> bool {
        self == other || (self.object == other.object && other.aspect == Aspect::Missing)
    }

    /// The `expect` step that fails where there is this difference.
    pub fn expectation(&self) -> Value {
        let (object, ObjectId { namespace, name, .. }) = (qualified(&self.object), &self.object);
        let subject = if self.object.is(Kind::HELM_RELEASE) { "helmRelease" } else { "kustomization" };
        let owner = if namespace == flux::NAMESPACE { name.clone() } else { format!("{namespace}/{name}") };
        let mut expectation = match &self.aspect {
            Aspect::Missing => json!({"exists": [object]}),
            Aspect::Surplus => json!({"gone": [object]}),
            Aspect::Recreated => json!({"survives": [object]}),
            Aspect::Field(path, wanted) => json!({"cel": {"object": object, "rule": rule(path, wanted.as_ref())}}),
            Aspect::Inventory(wanted) => {
                json!({subject: owner, "inventory": {"is": Vec::from_iter(wanted.iter().map(qualified))}})
            }
            Aspect::Reason(wanted) => json!({subject: owner, "reason": wanted}),
        };
        expectation["id"] = self.check().into();
        json!({"expect": expectation})
    }
}

fn qualified(id: &ObjectId) -> String {
    let kind = if id.group.is_empty() { id.kind.clone() } else { format!("{}.{}", id.kind, id.group) };
    ObjectId { kind, ..id.clone() }.to_string()
}

/// JSON's literals are CEL's too.
fn rule(path: &[String], wanted: Option<&Value>) -> String {
    let field = |path: &[String]| path.iter().fold("self".to_owned(), |field, key| format!("{field}[{}]", json!(key)));
    match (wanted, path) {
        (None, [parent @ .., key]) => format!("!({} in {})", json!(key), field(parent)),
        _ => format!("{} == {}", field(path), json!(wanted)),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::flux::kustomize::kustomization_id;
    use crate::flux::story::{Story, map};
    use crate::model::expression::Predicate;
    use crate::model::history::Actor;

    fn after(more: impl FnOnce(&mut Story) -> &mut Story) -> EndState {
        let mut story = Story::synced(&[map("a"), map("b")]);
        story.apply("apps", &map("a"), json!({"data": {"by": "git"}, "size": 2}));
        story.write(Actor::Admin, crate::model::history::Verb::Patch, &kustomization_id("apps"), json!({}));
        EndState::of(&more(&mut story).history)
    }

    fn expectations(more: impl FnOnce(&mut Story) -> &mut Story) -> Value {
        after(|it| it).differences(&after(more)).iter().map(|it| it.expectation()["expect"].clone()).collect()
    }

    #[test]
    fn versions_statuses_and_requests_to_reconcile_are_no_difference() {
        let noise = json!({"metadata": {"annotations": {flux::REQUESTED_AT: "7"}}, "status": {"seen": true}});
        assert_eq!(expectations(|story| story.set(&map("a"), noise)), json!([]));
    }

    #[test]
    fn objects_uids_and_the_inventory_are_compared() {
        let found =
            expectations(|story| story.vanish(&map("a")).vanish(&map("b")).sync("apps", "2", &[map("b"), map("c")]));
        let expected = json!([
            {"id": "none-missing", "exists": ["ConfigMap/app/a"]},
            {"id": "same-uids", "survives": ["ConfigMap/app/b"]},
            {"id": "none-left-over", "gone": ["ConfigMap/app/c"]},
            {"id": "same-inventory", "kustomization": "apps", "inventory": {"is": ["ConfigMap/app/a", "ConfigMap/app/b"]}},
        ]);
        assert_eq!(found, expected);
    }

    #[rstest]
    #[case::changed(json!({"data": {"by": "person"}}))]
    #[case::added(json!({"data": {"a \"b\".c": "x"}}))]
    #[case::a_number(json!({"size": 3}))]
    #[case::a_whole_map(json!({"data": "none"}))]
    fn a_rule_holds_without_the_difference_and_fails_with_it(#[case] patch: Value) {
        let (wanted, got) = (after(|it| it), after(|story| story.set(&map("a"), patch)));
        let [difference] = &wanted.differences(&got)[..] else { panic!("there is not exactly one difference") };
        let rule = Predicate::compile(difference.expectation()["expect"]["cel"]["rule"].as_str().unwrap()).unwrap();
        let holds = |state: &EndState| rule.holds([("self", &*state.0[&map("a")].object)]);
        assert_eq!(holds(&wanted), Ok(true));
        assert_ne!(holds(&got), Ok(true));
    }
}

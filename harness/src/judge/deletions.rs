//! Traces each deleted object back to the DELETE that caused it, through cascades and finalizers.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;

use super::declared::{Certainty, Declarations, InForce};
use crate::flux::{self, Owner, Ownership, Undoing};
use crate::model::history::{Change, Deleted, Event, History, Means, Moment, Request, Verb};
use crate::model::object::{Kind, Object, ObjectId, World};

/// A DELETE that the API server carried out.
pub struct Order<'h> {
    pub index: usize,
    pub request: &'h Request,
    /// `None` if a person sent it.
    pub by_flux: Option<FluxOrder<'h>>,
    /// The events that led to it and the DELETE itself, beginning with the first cause.
    pub chain: Vec<usize>,
}

pub struct FluxOrder<'h> {
    /// Those of the controller that sent it.
    pub rules: &'static dyn Ownership,
    /// The owner whose reconcile sent it.
    pub deleter: Option<ObjectId>,
    /// What that owner was allowed to take back at the time.
    pub undoing: Undoing,
    /// The refused dry run, if the object was deleted to be replaced under `force`.
    pub replacing: Option<&'h Request>,
    /// The DELETE of `deleter` itself, if it sent this one while it was being finalized.
    pub after: Option<Rc<Order<'h>>>,
    /// Who declared what when it was sent.
    pub in_force: Rc<InForce>,
}

pub struct Deletion<'h> {
    /// Where the object began to terminate, or went at once.
    pub index: usize,
    /// Its last version before that.
    pub object: Object,
    /// Its owner, unless someone had deleted that.
    pub live_owner: Option<ObjectId>,
    pub order: Rc<Order<'h>>,
}

impl Deletion<'_> {
    pub fn is_cascade(&self) -> bool {
        self.order.request.object != self.object.id()
    }

    /// `None` if it goes back to a person's DELETE.
    pub fn by_flux(&self) -> Option<Deleted> {
        let order = self.order.by_flux.as_ref()?;
        let means = match order.replacing {
            _ if self.is_cascade() => Means::Cascade,
            Some(_) => Means::Force,
            None => Means::Prune,
        };
        Some(Deleted { by: order.deleter.clone(), means })
    }

    /// The policy that forbade Flux to delete it.
    pub fn protection(&self) -> Option<String> {
        self.order.by_flux.as_ref()?.rules.protection(&self.object)
    }

    /// The events that explain it, beginning with the first cause.
    pub fn chain(&self) -> impl Iterator<Item = usize> {
        self.order.chain.iter().copied().chain(self.is_cascade().then_some(self.index))
    }
}

/// In the order in which the objects went. One that went with no DELETE behind it is left out.
pub fn all(history: &History) -> Vec<Deletion<'_>> {
    let mut tracer = Tracer {
        declarations: Declarations::of(history),
        in_force: HashMap::new(),
        last_request: HashMap::new(),
        ordered: HashMap::new(),
        doomed: HashMap::new(),
        deletions: Vec::new(),
    };
    history.replay(|moment| match moment.event {
        Event::Request(request) if let Some(rules) = flux::applier(request.actor) => {
            tracer.follow_flux(&moment, request, rules)
        }
        Event::Request(request)
            if request.actor.controller().is_none() && request.verb == Verb::Delete && request.succeeded() =>
        {
            tracer.follow_person(&moment, request);
        }
        Event::Object { change, object } => tracer.follow_object(&moment, *change, object),
        _ => {}
    });
    tracer.deletions
}

struct Tracer<'h> {
    declarations: Declarations<'h>,
    /// By deleter. One prune sends many DELETEs under the same declarations.
    in_force: HashMap<Option<ObjectId>, Rc<InForce>>,
    last_request: HashMap<&'h ObjectId, (usize, &'h Request)>,
    /// By the UID of the object that was deleted.
    ordered: HashMap<String, Rc<Order<'h>>>,
    /// What has been deleted, and so may take other objects with it.
    doomed: HashMap<ObjectId, (Object, Rc<Order<'h>>)>,
    deletions: Vec<Deletion<'h>>,
}

impl<'h> Tracer<'h> {
    fn follow_flux(
        &mut self,
        &Moment { index, world, .. }: &Moment,
        request: &'h Request,
        rules: &'static dyn Ownership,
    ) {
        let previous = self.last_request.insert(&request.object, (index, request));
        let target = world.get(&request.object).filter(|live| flux::has_deleted(request) && !live.is_terminating());
        let Some(target) = target else { return };
        // A dry run that was refused in an earlier reconcile is not why this was sent.
        let refused = previous.filter(|(_, earlier)| earlier.verb == Verb::DryRun && !earlier.succeeded());
        let replacer = refused.and_then(|(at, dry_run)| {
            Owner::find(dry_run.owner.as_ref()?, world)
                .filter(|owner| self.declarations.is_still_at_work(owner, at, index))
        });
        let refused = refused.filter(|_| replacer.is_some());
        let deleter = replacer.or_else(|| self.declarations.deleter(request, world, index));

        let in_force = || Rc::new(self.declarations.in_force(world, deleter, index, Certainty::Certain));
        let in_force = self.in_force.entry(deleter.map(|owner| owner.id())).or_insert_with(in_force).clone();
        let finalized = deleter.filter(|deleter| deleter.is_terminating());
        let cause = finalized.and_then(|deleter| self.doomed.get(&deleter.id()));
        let earlier = cause.into_iter().flat_map(|(_, order)| order.chain.iter().copied());
        let chain = earlier.chain(refused.map(|(at, _)| at)).chain([index]).collect();
        let replacing = refused.map(|(_, dry_run)| dry_run);
        let by_flux = Some(FluxOrder {
            rules,
            deleter: deleter.map(|owner| owner.id()),
            undoing: deleter.map_or(Undoing::Nothing, Owner::undoing),
            replacing,
            after: cause.map(|(_, order)| order.clone()),
            in_force,
        });
        self.doom(request.uid.as_deref().unwrap_or(target.uid()), target, Order { index, request, by_flux, chain });
    }

    /// A DELETE without a name is for a whole collection.
    fn follow_person(&mut self, &Moment { index, world, .. }: &Moment, request: &'h Request) {
        let ObjectId { kind, group, namespace, name } = &request.object;
        let is_hit = |live: &&Object| live.namespace() == namespace && (name.is_empty() || live.name() == name);
        for target in world.of_kind(kind, group).filter(is_hit).filter(|live| !live.is_terminating()) {
            self.doom(target.uid(), target, Order { index, request, by_flux: None, chain: vec![index] });
        }
    }

    fn doom(&mut self, uid: &str, target: &Object, order: Order<'h>) {
        let order = Rc::new(order);
        self.ordered.insert(uid.into(), order.clone());
        self.doomed.insert(target.id(), (target.clone(), order));
    }

    /// The labels of a controller that has given the object up to another say nothing.
    fn owner(&self, object: &Object, world: &World) -> Option<ObjectId> {
        let tracks =
            |id: &ObjectId| Owner::find(id, world).is_some_and(|it| self.declarations.tracks(it, &object.id(), world));
        flux::owners_named_by(object).exactly_one().map_or_else(|mut several| several.find(tracks), Some)
    }

    fn follow_object(&mut self, &Moment { index, world, .. }: &Moment, change: Change, object: &Object) {
        if Owner::of(object).is_some() {
            self.in_force.clear();
        }
        if change == Change::Created && (object.is(Kind::NAMESPACE) || object.is(Kind::CRD)) {
            self.doomed.remove(&object.id());
        }
        let goes =
            |before: &&Object| !before.is_terminating() && (change == Change::Deleted || object.is_terminating());
        let Some(before) = world.get(&object.id()).filter(goes) else { return };
        let containers = self.doomed.values().filter(|(other, _)| other.contains(before)).map(|(_, order)| order);
        let order = self.ordered.get(object.uid()).or_else(|| containers.min_by_key(|order| order.index));
        if let Some(order) = order.cloned() {
            let live_owner =
                self.owner(before, world).filter(|it| world.get(it).is_some_and(|it| !it.is_terminating()));
            self.doomed.insert(before.id(), (before.clone(), order.clone()));
            self.deletions.push(Deletion { index, object: before.clone(), live_owner, order });
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;
    use crate::flux::story::{Story, map};
    use crate::model::history::Actor;

    fn app() -> ObjectId {
        Kind::NAMESPACE.id("", "app")
    }

    /// Each as "NAME by NAME", the second being what the DELETE was sent for.
    fn traced(story: &Story) -> Vec<String> {
        all(&story.history)
            .iter()
            .map(|it| format!("{} by {}", it.object.name(), it.order.request.object.name))
            .collect()
    }

    #[rstest]
    #[case(Actor::Admin, Verb::Delete, "a", 200, &["a by a"])]
    #[case::a_collection(Actor::Cli, Verb::Delete, "", 200, &["a by ", "b by "])]
    #[case(Actor::Admin, Verb::Delete, "a", 403, &[])]
    #[case(Actor::Admin, Verb::Patch, "a", 200, &[])]
    #[case(Actor::Source, Verb::Delete, "a", 200, &[])]
    fn a_person_s_delete_explains_what_it_names(
        #[case] actor: Actor,
        #[case] verb: Verb,
        #[case] name: &str,
        #[case] code: u16,
        #[case] expected: &[&str],
    ) {
        let objects = [map("a"), map("b"), Kind::CONFIG_MAP.id("elsewhere", "a")];
        let mut story = Story::synced(&objects);
        story.request(actor, verb, &map(name), code);
        objects.iter().for_each(|id| _ = story.vanish(id));
        assert_eq!(traced(&story), expected);
    }

    #[test]
    fn an_object_goes_once_and_for_the_first_delete() {
        let mut story = Story::synced(&[map("a")]);
        story.set(&map("a"), json!({})).terminate(Actor::Admin, &map("a")).delete(Actor::Kustomize, &map("a"));
        assert_eq!(all(&story.history).iter().map(Deletion::by_flux).collect::<Vec<_>>(), [None]);
    }

    #[test]
    fn a_namespace_takes_its_objects_with_it_until_it_is_created_anew() {
        let mut story = Story::synced(&[app(), map("a"), map("updated")]);
        story.terminate(Actor::Admin, &app()).set(&app(), json!({})).set(&map("updated"), json!({}));
        story.vanish(&map("a")).vanish(&app()).set(&app(), json!({})).set(&map("b"), json!({})).vanish(&map("b"));
        assert_eq!(traced(&story), ["app by app", "a by app"]);
    }

    #[test]
    fn a_parent_s_children_go_with_it_even_once_it_has_a_successor() {
        let mut story = Story::synced(&[map("parent")]);
        let child = json!({"metadata": {"ownerReferences": [{"uid": story.uid(&map("parent"))}]}});
        story.set(&map("child"), child).delete(Actor::Admin, &map("parent")).set(&map("parent"), json!({}));
        assert_eq!(traced(story.vanish(&map("child"))), ["parent by parent", "child by parent"]);
    }

    #[rstest]
    #[case::refused(|it: &mut Story| _ = it.refuse_dry_run("apps", &map("a"), true), Means::Force)]
    #[case::accepted(|it: &mut Story| _ = it.dry_run("apps", &map("a"), &[]), Means::Prune)]
    #[case::in_the_last_reconcile(|it: &mut Story| _ = it.refuse_dry_run("apps", &map("a"), true).finish("apps", &[map("a")]).attempt("apps", "3", Some(&[])), Means::Prune)]
    #[case::in_one_that_has_ended(|it: &mut Story| _ = it.refuse_dry_run("apps", &map("a"), true).finish("apps", &[map("a")]), Means::Prune)]
    fn only_a_refusal_in_the_same_reconcile_makes_it_a_replacement(
        #[case] tell: fn(&mut Story),
        #[case] expected: Means,
    ) {
        let mut story = Story::synced(&[map("a")]);
        tell(story.attempt("apps", "2", Some(&[])));
        story.delete(Actor::Kustomize, &map("a")).finish("apps", &[]);
        assert_eq!(all(&story.history)[0].by_flux().unwrap().means, expected);
    }
}

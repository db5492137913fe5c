//! Finds the objects that Flux deleted, by its own DELETE or by a cascade from one.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::declared::Declarations;
use crate::history::{Actor, Change, Event, History, Request, Verb};
use crate::object::{Kind, Object, ObjectId, World};

/// A DELETE of Flux's that the API server carried out.
pub struct Order<'h> {
    pub index: usize,
    pub request: &'h Request,
    /// The Kustomization whose reconcile sent it.
    pub deleter: Option<ObjectId>,
    /// The refused dry run, if the object was deleted to be replaced under `force`.
    pub replacing: Option<(usize, &'h Request)>,
    /// Who declared what when it was sent.
    pub declared: Rc<HashMap<ObjectId, String>>,
}

pub struct Deletion<'h> {
    /// Where the object began to terminate, or went at once.
    pub index: usize,
    /// Its last version before that.
    pub object: Object,
    /// Its owner, if that was a Kustomization which nobody had deleted.
    pub live_owner: Option<ObjectId>,
    pub order: Rc<Order<'h>>,
}

impl Deletion<'_> {
    pub fn is_cascade(&self) -> bool {
        self.order.request.object != self.object.id()
    }
}

pub fn by_flux(history: &History) -> Vec<Deletion<'_>> {
    let declarations = Declarations::of(history);
    let mut last_request: HashMap<&ObjectId, (usize, &Request)> = HashMap::new();
    let mut ordered: HashMap<String, Rc<Order>> = HashMap::new();
    // What Flux has deleted, and so may take other objects with it.
    let mut doomed: HashMap<ObjectId, (Object, Rc<Order>)> = HashMap::new();
    let mut by_people: HashSet<String> = HashSet::new();
    let mut declared = DeclaredCache::default();
    let mut deletions = Vec::new();

    history.replay(|moment| match moment.event {
        Event::Request(request) if request.actor == Actor::Kustomize => {
            let previous = last_request.insert(&request.object, (moment.index, request));
            let target = moment.world.get(&request.object).filter(|live| !live.is_terminating());
            if let Some(target) = target.filter(|_| request.flux_did(Verb::Delete)) {
                let replacing = previous.filter(|(_, earlier)| earlier.verb == Verb::DryRun && !earlier.succeeded());
                let deleter = replacing.map_or_else(|| target.flux_owner(), |(_, dry_run)| dry_run.owner.clone());
                let declared = declared.get(&declarations, moment.world, &deleter);
                let order = Rc::new(Order { index: moment.index, request, deleter, replacing, declared });
                ordered.insert(request.uid.clone().unwrap_or_else(|| target.uid().into()), order.clone());
                doomed.insert(target.id(), (target.clone(), order));
            }
        }
        Event::Request(request) if request.verb == Verb::Delete && request.succeeded() => {
            let ObjectId { kind, group, namespace, name } = &request.object;
            let hit = |live: &&Object| live.namespace() == namespace && (name.is_empty() || live.name() == name);
            by_people.extend(moment.world.of_kind(kind, group).filter(hit).map(|live| live.uid().into()));
        }
        Event::Object { change: Change::Created, object } if object.is(Kind::NAMESPACE) || object.is(Kind::CRD) => {
            doomed.remove(&object.id());
        }
        Event::Object { change, object } if *change == Change::Deleted || object.is_terminating() => {
            declared.notice(object);
            let Some(before) = moment.world.get(&object.id()).filter(|before| !before.is_terminating()) else { return };
            let cascade = || doomed.values().filter(|(other, _)| other.contains(before)).min_by_key(|(_, o)| o.index);
            let order = ordered.get(object.uid()).or_else(|| cascade().map(|(_, order)| order)).cloned();
            if let Some(order) = order.filter(|_| !by_people.contains(object.uid())) {
                let is_live = |owner: &ObjectId| moment.world.get(owner).is_some_and(|live| !live.is_terminating());
                let live_owner = before.flux_owner().filter(is_live);
                doomed.insert(before.id(), (before.clone(), order.clone()));
                deletions.push(Deletion { index: moment.index, object: before.clone(), live_owner, order });
            }
        }
        Event::Object { object, .. } => declared.notice(object),
        _ => {}
    });
    deletions
}

/// One prune sends many DELETEs under the same declarations.
#[derive(Default)]
struct DeclaredCache(HashMap<Option<ObjectId>, Rc<HashMap<ObjectId, String>>>);

impl DeclaredCache {
    fn notice(&mut self, changed: &Object) {
        if changed.is(Kind::KUSTOMIZATION) {
            self.0.clear();
        }
    }

    fn get(&mut self, all: &Declarations, world: &World, deleter: &Option<ObjectId>) -> Rc<HashMap<ObjectId, String>> {
        let in_force = || Rc::new(all.in_force(world, deleter.as_ref().and_then(|id| world.get(id))));
        self.0.entry(deleter.clone()).or_insert_with(in_force).clone()
    }
}

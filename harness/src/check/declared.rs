//! What git declares: which renders a history needs, and what the recorded ones say.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::history::{Actor, Event, History, Verb};
use crate::object::{Kind, Object, ObjectId, World};

/// A version of a Kustomization, and a revision to render it from.
pub struct Render {
    pub kustomization: Object,
    pub revision: String,
    /// The objects of that moment, for `substituteFrom` and the source's `ignore`.
    pub inputs: Vec<Object>,
}

/// Every render that a check may ask about, in the order that the history calls for them.
pub fn renders_needed(history: &History) -> Vec<Render> {
    let mut seen = HashSet::new();
    let mut renders = Vec::new();
    let mut need = |world: &World, deleter: Option<&Object>| {
        for (kustomization, revision) in declarers(world, deleter) {
            if seen.insert((kustomization.uid().to_owned(), kustomization.generation(), revision.to_owned())) {
                let inputs = inputs(kustomization).filter_map(|id| world.get(&id).cloned()).collect();
                renders.push(Render { kustomization: kustomization.clone(), revision: revision.into(), inputs });
            }
        }
    };
    let end = history.replay(|moment| match moment.event {
        Event::Rested => need(moment.world, None),
        Event::Request(request) if request.actor == Actor::Kustomize && request.verb == Verb::Delete => {
            need(moment.world, None);
            let owner = moment.world.get(&request.object).and_then(Object::flux_owner);
            need(moment.world, owner.and_then(|owner| moment.world.get(&owner)));
        }
        _ => {}
    });
    need(&end, None);
    renders
}

fn inputs(kustomization: &Object) -> impl Iterator<Item = ObjectId> {
    let variables = kustomization.items("/spec/postBuild/substituteFrom").iter().filter_map(|reference| {
        let id = Kind::SECRET.id(kustomization.namespace(), reference["name"].as_str()?);
        Some(ObjectId { kind: reference["kind"].as_str()?.into(), ..id })
    });
    variables.chain([kustomization.source()])
}

/// The Kustomizations that declare anything, each with the revision that counts for it.
///
/// That is the one it last attempted. While `deleter` prunes, it is the deleter's revision for all that
/// follow the same ref, since they have merely not been told of that commit yet.
fn declarers<'w>(world: &'w World, deleter: Option<&'w Object>) -> impl Iterator<Item = (&'w Object, &'w str)> {
    let followed = |kustomization: &Object| {
        world.get(&kustomization.source()).map(|source| (&source["spec"]["url"], &source["spec"]["ref"]))
    };
    world.of(Kind::KUSTOMIZATION).filter(|live| !live.is_terminating()).filter_map(move |kustomization| {
        let leader =
            deleter.filter(|deleter| !deleter.is_terminating() && followed(deleter) == followed(kustomization));
        let revision = leader.unwrap_or(kustomization).attempted_revision();
        (!revision.is_empty()).then_some((kustomization, revision))
    })
}

/// Each declared object, and whether its manifest tells Flux not to apply it.
pub type Manifests<'h> = BTreeMap<&'h ObjectId, bool>;

/// The recorded renders. One that failed stands for the last that did not.
pub struct Declarations<'h> {
    by_version: HashMap<(&'h str, i64, &'h str), Manifests<'h>>,
}

impl<'h> Declarations<'h> {
    pub fn of(history: &'h History) -> Self {
        let mut latest: HashMap<&str, Manifests> = HashMap::new();
        let mut by_version = HashMap::new();
        for (_, event) in history.events() {
            let Event::Declaration(declaration) = event else { continue };
            let manifests = latest.entry(&declaration.uid).or_default();
            if let Some(objects) = &declaration.objects {
                *manifests = objects.iter().map(|object| (&object.id, object.excluded)).collect();
            }
            let version = (declaration.uid.as_str(), declaration.generation, declaration.revision.as_str());
            by_version.insert(version, manifests.clone());
        }
        Self { by_version }
    }

    pub fn by<'a>(&'a self, kustomization: &'a Object, revision: &'a str) -> Option<&'a Manifests<'a>> {
        let by_version: &HashMap<(&str, i64, &str), Manifests> = &self.by_version;
        by_version.get(&(kustomization.uid(), kustomization.generation(), revision))
    }

    /// A live Kustomization that declares `id`, judged at the revision that `deleter` is applying, if any.
    pub fn declarer<'w>(&self, world: &'w World, deleter: Option<&'w Object>, id: &ObjectId) -> Option<&'w Object> {
        declarers(world, deleter)
            .find(|(kustomization, revision)| self.by(kustomization, revision).is_some_and(|all| all.contains_key(id)))
            .map(|(kustomization, _)| kustomization)
    }
}

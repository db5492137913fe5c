//! What git declares: which renders a history needs, and what the recorded ones say.

use std::collections::{HashMap, HashSet};

use crate::history::{Actor, Declaration, Declared, Event, History, Verb};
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
/// follow the same ref, since they have merely not been told of that commit yet. A deleter that is itself
/// being deleted applies no commit, and lends its last one only to those that have none.
fn declarers<'w>(world: &'w World, deleter: Option<&'w Object>) -> impl Iterator<Item = (&'w Object, &'w str)> {
    let followed = |kustomization: &Object| {
        world.get(&kustomization.source()).map(|source| (&source["spec"]["url"], &source["spec"]["ref"]))
    };
    world.of(Kind::KUSTOMIZATION).filter(|live| !live.is_terminating()).filter_map(move |kustomization| {
        let leads = |deleter: &&Object| {
            (!deleter.is_terminating() || kustomization.attempted_revision().is_empty())
                && followed(deleter) == followed(kustomization)
        };
        let revision = deleter.filter(leads).unwrap_or(kustomization).attempted_revision();
        (!revision.is_empty()).then_some((kustomization, revision))
    })
}

/// The recorded renders, by the Kustomization's UID and generation, and the revision.
pub struct Declarations<'h>(HashMap<(String, i64, String), Rendered<'h>>);

#[derive(Clone, Copy)]
struct Rendered<'h> {
    objects: &'h [Declared],
    /// This commit did not render, and the objects are those of the last one that did.
    is_inherited: bool,
}

impl<'h> Declarations<'h> {
    pub fn of(history: &'h History) -> Self {
        let mut latest: HashMap<&str, &[Declared]> = HashMap::new();
        let mut all = HashMap::new();
        for (_, event) in history.events() {
            let Event::Declaration(Declaration { uid, generation, revision, objects }) = event else { continue };
            let kept = latest.entry(uid).or_default();
            *kept = objects.as_deref().unwrap_or(kept);
            all.insert(
                (uid.clone(), *generation, revision.clone()),
                Rendered { objects: kept, is_inherited: objects.is_none() },
            );
        }
        Self(all)
    }

    /// Each declared object with the name of a Kustomization that declares it, judged at the revision that
    /// `deleter` is applying, if there is one.
    pub fn in_force(&self, world: &World, deleter: Option<&Object>) -> HashMap<ObjectId, String> {
        let declared = declarers(world, deleter).flat_map(|(kustomization, revision)| {
            let objects = self.get(kustomization, revision).map_or(&[][..], |rendered| rendered.objects);
            objects.iter().map(|object| (object.id.clone(), kustomization.name().to_owned()))
        });
        declared.collect()
    }

    /// What is certain to exist after a successful reconcile at the attempted revision.
    pub fn to_create(&self, kustomization: &Object) -> impl Iterator<Item = &'h ObjectId> + use<'h> {
        let rendered =
            self.get(kustomization, kustomization.attempted_revision()).filter(|rendered| !rendered.is_inherited);
        rendered
            .into_iter()
            .flat_map(|rendered| rendered.objects)
            .filter(|object| !object.excluded)
            .map(|object| &object.id)
    }

    fn get(&self, kustomization: &Object, revision: &str) -> Option<Rendered<'h>> {
        self.0.get(&(kustomization.uid().into(), kustomization.generation(), revision.into())).copied()
    }
}

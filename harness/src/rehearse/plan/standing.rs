//! How an owner stands in the lab: whether it can be played, why it fails, and what holds it back.

use std::collections::BTreeSet;

use crate::flux::{self, FluxObject, Owner};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::Doubt;
use crate::rehearse::facts::made_up;
use crate::rehearse::marks::{self, REMOTE};
use crate::rehearse::sides::Sides;
use crate::rehearse::worlds::is_lost;

/// How Flux says that a path or a manifest is wrong.
const MISTAKES: [&str; 6] = [
    "path not found",
    "(Invalid)",
    "failed to create typed patch object",
    "namespace not specified",
    "is invalid:",
    "not declared in schema",
];
/// How Go and the system say that the machine, and not the repository, is at fault.
const TROUBLES: [&str; 7] = [
    "no space left on device",
    "disk quota exceeded",
    "file too large",
    "cannot allocate memory",
    "too many open files",
    "context deadline exceeded",
    "connection refused",
];

/// What its Ready condition says.
pub fn message(object: &Object) -> &str {
    object.condition("Ready").map_or("", |ready| ready.message.trim())
}

pub fn is_at_work(object: &Object) -> bool {
    !object.is_suspended() && !object.is_terminating()
}

/// Why the lab cannot give an owner its files or its cluster.
pub fn out_of_reach(owner: Owner, live: &World) -> Option<Doubt> {
    if owner.label(REMOTE).is_some() {
        return Some(Doubt::OtherCluster);
    }
    let id = owner.source();
    let Some(source) = live.get(&id) else {
        return id.is(Kind::EXTERNAL_ARTIFACT).then_some(Doubt::OtherSource { source: id });
    };
    if id.is(Kind::HELM_CHART) && message(source).contains("failed to add local dependency") {
        return Some(Doubt::RemoteChartDependency);
    }
    unserved_part(source, live).map(|source| Doubt::OtherSource { source })
}

/// The source itself, or a GitRepository that it includes, if the lab does not serve that.
pub fn unserved_part(source: &Object, live: &World) -> Option<ObjectId> {
    let included = included_by(source).into_iter().filter_map(|id| live.get(&id));
    [source].into_iter().chain(included).find(|part| !marks::is_served(part)).map(Object::id)
}

pub fn included_by(source: &Object) -> Vec<ObjectId> {
    let names = source.items("/spec/include").iter().filter_map(|include| include["repository"]["name"].as_str());
    names.map(|name| Kind::GIT_REPOSITORY.id(source.namespace(), name)).collect()
}

/// Whether it fails on any cluster, and not for something that only the lab lacks.
pub fn is_broken_in_git(owner: &Object) -> bool {
    let Some(ready) = owner.condition("Ready").filter(|ready| ready.status == "False") else { return false };
    let is_mistake = match ready.reason {
        "BuildFailed" => !ready.message.contains("post build"),
        _ => MISTAKES.iter().any(|sign| ready.message.contains(sign)),
    };
    is_mistake && !made_up::is_in(ready.message) && !is_trouble_of_the_lab(ready.message)
}

pub fn is_trouble_of_the_lab(message: &str) -> bool {
    let message = message.to_lowercase();
    TROUBLES.iter().any(|sign| message.contains(sign))
}

pub fn waits_for_a_dependency(owner: &Object) -> bool {
    owner.condition("Ready").is_some_and(|ready| ready.reason == "DependencyNotReady")
}

/// The suspended object that keeps an owner from getting a new revision: itself, its source, or a dependency.
pub fn suspension_of(id: &ObjectId, written: &World) -> Option<ObjectId> {
    let source = Owner::find(id, written)?.source();
    let mut candidates = with_dependencies([id.clone()], written).into_iter().chain([source]);
    candidates.find(|id| written.get(id).is_some_and(FluxObject::is_suspended))
}

/// These owners, those that they depend on, and so on.
pub fn with_dependencies(ids: impl IntoIterator<Item = ObjectId>, world: &World) -> Vec<ObjectId> {
    let mut found: Vec<_> = ids.into_iter().collect();
    let mut seen: BTreeSet<_> = found.iter().cloned().collect();
    let mut followed = 0;
    while let Some(id) = found.get(followed) {
        followed += 1;
        let dependencies = Owner::find(id, world).map(Owner::dependencies).unwrap_or_default();
        found.extend(dependencies.into_iter().filter(|id| seen.insert(id.clone())));
    }
    found
}

/// Whether git gives the cluster this object, or one that makes it.
pub fn exists(id: &ObjectId, live: &World) -> bool {
    let is_generated = |generator: &Object| {
        generator.namespace() == id.namespace
            && generator.items("/spec/artifacts").iter().any(|made| made["name"] == id.name)
    };
    if id.is(Kind::EXTERNAL_ARTIFACT) && live.of(super::artifacts::GENERATOR).any(is_generated) {
        return true;
    }
    let is_live = live.get(id).is_some_and(|object| !object.is_terminating() && !marks::is_stand_in(object));
    let can_be_made = (id.is(Kind::SECRET) || id.is(Kind::CONFIG_MAP)) && !id.name.is_empty();
    is_live || (can_be_made && maker_of(id, live).is_some())
}

/// The custom object whose operator most likely makes this Secret or ConfigMap, such as an ExternalSecret.
pub fn maker_of<'w>(id: &ObjectId, world: &'w World) -> Option<&'w Object> {
    let mut near = world.all().filter(|object| [id.namespace.as_str(), ""].contains(&object.namespace()));
    near.find(|object| names_made_by(object).contains(&id.name.as_str()))
}

/// Those of the Secrets or ConfigMaps that the operator of a custom object most likely makes.
pub fn names_made_by(object: &Object) -> Vec<&str> {
    if !object.text("/apiVersion").contains('.') {
        return Vec::new();
    }
    let fields = ["/spec/target/name", "/spec/secretName", "/spec/destination/name"];
    let named: Vec<_> = fields.iter().map(|field| object.text(field)).filter(|name| !name.is_empty()).collect();
    let sounds_like_a_maker = ["Secret", "OnePasswordItem"].iter().any(|word| object.text("/kind").contains(word));
    if named.is_empty() && sounds_like_a_maker { vec![object.name()] } else { named }
}

/// The objects without any one of which Flux cannot do all its work.
pub fn vital(roots: &[ObjectId], live: &World) -> BTreeSet<ObjectId> {
    let roots = roots.iter().filter_map(|id| Owner::find(id, live));
    let local = roots.filter(|root| out_of_reach(*root, live).is_none()).flat_map(|root| [root.id(), root.source()]);
    let controllers = crate::model::version::Controller::ALL.map(flux::deployment_id);
    local.chain(controllers).chain(live.of(super::instance::FLUX_INSTANCE).map(Object::id)).collect()
}

/// Whether a vital object has been deleted, or is a Deployment that has been scaled to zero.
pub fn is_down(id: &ObjectId, live: Sides<&World>) -> bool {
    let is_stopped = live.map(|world| world.get(id).is_some_and(|object| object["spec"]["replicas"] == 0));
    is_lost(id, live) || (is_stopped.head && !is_stopped.base)
}

/// Whether Flux can apply nothing more. It goes on after it has lost one of several roots.
pub fn is_flux_down(vital: &BTreeSet<ObjectId>, live: Sides<&World>) -> bool {
    let lacks_a_controller = vital.iter().any(|id| id.is(Kind::DEPLOYMENT) && is_down(id, live));
    let mut roots = vital.iter().filter(|id| id.is(Kind::KUSTOMIZATION)).peekable();
    lacks_a_controller || (roots.peek().is_some() && roots.all(|id| is_lost(id, live)))
}

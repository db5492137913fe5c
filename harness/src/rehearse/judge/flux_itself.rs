//! What the change does to Flux's controllers: their versions, their flags, and what their pods depend on.

use itertools::Itertools;
use serde_json::{Value, json};

use super::findings::Findings;
use super::view::View;
use super::{admission, rights};
use crate::flux::{self, Flags, describe};
use crate::model::json::texts;
use crate::model::object::fields::quantity;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Cause, Doubt, HarmKind, Note};
use crate::model::version::{Controller, Spec};
use crate::rehearse::plan::{pin, standing};
use crate::rehearse::sides::Sides;

const CONTAINER: &str = "/spec/template/spec/containers/0";
/// It has the cluster's DNS.
const SYSTEM_NAMESPACE: &str = "kube-system";
/// The controllers that do not run in the lab, each with the group of its objects.
const EXTRAS: [(&str, &str); 5] = [
    ("source-watcher", "source.extensions.fluxcd.io"),
    ("notification-controller", "notification.toolkit.fluxcd.io"),
    ("image-reflector-controller", "image.toolkit.fluxcd.io"),
    ("image-automation-controller", "image.toolkit.fluxcd.io"),
    ("flux-operator", "fluxcd.controlplane.io"),
];

pub fn find(view: &View, findings: &mut Findings) {
    if view.is_flux_down {
        return;
    }
    for controller in Controller::ALL {
        check_controller(controller, view, findings);
        check_shards(controller, view, findings);
    }
    for (name, group) in EXTRAS {
        let has_work = || view.live.head.all().any(|object| object.id().group == group);
        for id in [Kind::DEPLOYMENT, Kind::SERVICE].map(|kind| kind.id(flux::NAMESPACE, name)) {
            if standing::is_down(&id, view.live.as_ref()) && has_work() {
                let cause = if view.is_lost(&id) { Cause::Vital } else { Cause::ScaledToZero };
                findings.harm(&id, HarmKind::FluxDown, cause);
            }
        }
    }
    if let Some(lost) = needed(view).into_iter().find(|id| view.is_lost(id) && view.live.head.get(id).is_none()) {
        findings.harm(&lost, HarmKind::FluxDown, Cause::Vital);
    } else if view.play.versions.base == view.play.versions.head {
        // source-controller has fetched the head before it arrives, so the lab does not show what that takes from it.
        let binding = rights::lost_by_account(&rights::account_of(Controller::Source), view);
        for id in changed_surroundings(view).into_iter().chain(binding) {
            findings.doubt(&id, Doubt::FluxDependsOnIt);
        }
    }
}

/// The ServiceAccounts of the controllers that have work, and the Service of each source-controller.
fn needed(view: &View) -> Vec<ObjectId> {
    let has_releases = view.live.head.of(Kind::HELM_RELEASE).next().is_some();
    let at_work = Controller::ALL.into_iter().filter(|controller| has_releases || *controller != Controller::Helm);
    let shards = shards_of(Controller::Source, &view.live.head).map(Object::name);
    let services = shards.chain([Controller::Source.name()]).map(|name| Kind::SERVICE.id(flux::NAMESPACE, name));
    at_work.map(rights::account_of).chain(services).collect()
}

fn check_controller(controller: Controller, view: &View, findings: &mut Findings) {
    let id = flux::deployment_id(controller);
    let has_work = controller != Controller::Helm || view.live.head.of(Kind::HELM_RELEASE).next().is_some();
    if !has_work {
        return;
    }
    let ran = view.play.versions.map(|versions| versions.get(controller.component()));
    if let Some(new) = ran.head.filter(|_| ran.base != ran.head) {
        findings.notes.push(Note::Upgraded { controller: controller.to_string(), to: new.to_string() });
    }
    if let Sides { base: Some(before), head: Some(after) } = view.versions(&id) {
        let wanted = Spec::Image(pin::image_of(after).into()).version();
        if pin::image_of(before) == pin::image_of(after) {
            if pods_may_not_start(before, after) {
                findings.doubt(&id, Doubt::FluxDependsOnIt);
            }
        } else if repository_of(before) != repository_of(after) {
            findings.doubt(&id, Doubt::FluxDependsOnIt);
        } else if wanted.is_none() || wanted != ran.head.and_then(Spec::version) {
            findings.doubt(&id, Doubt::UpgradeNotPlayed { to: pin::image_of(after).into() });
        }
    }

    let flags = view.play.unfollowed_flags.map(|all| all.get(&controller).cloned().unwrap_or_default());
    let changed = flags.base.symmetric_difference(&flags.head).cloned().collect_vec();
    if !changed.is_empty() {
        findings.doubt(&id, Doubt::FlagsNotFollowed { flags: changed });
    } else if !flags.head.is_empty() && ran.head.is_some() {
        let flags = flags.head.into_iter().collect();
        findings.notes.push(Note::FlagsNotFollowed { controller: controller.to_string(), flags });
    }
}

/// Its image without the tag and the digest.
fn repository_of(deployment: &Object) -> &str {
    let image = pin::image_of(deployment).split('@').next().unwrap_or_default();
    image.rsplit_once(':').map_or(image, |(repository, _)| repository)
}

/// The lab's controllers are processes. They take only flags from the Deployment, and none about the artifacts' address.
fn pods_may_not_start(before: &Object, after: &Object) -> bool {
    let [old, new] = [before, after].map(|deployment| {
        let mut manifest = Value::clone(deployment);
        if let Some(container) = manifest.pointer_mut(CONTAINER) {
            let storage_flags = texts(&container["args"]).into_iter().filter(|flag| flag.starts_with("--storage-"));
            let rest = json!({"args": storage_flags.collect_vec(), "resources": null});
            json_patch::merge(container, &rest);
        }
        let memory = deployment.pointer(&format!("{CONTAINER}/resources/limits/memory")).and_then(quantity);
        (manifest["spec"]["template"]["spec"].take(), memory.unwrap_or(f64::INFINITY))
    });
    let ((old_pod, old_memory), (new_pod, new_memory)) = (old, new);
    old_pod != new_pod || new_memory < old_memory
}

/// The lab has one controller for all shards, so it also reconciles what belongs to none.
fn check_shards(controller: Controller, view: &View, findings: &mut Findings) {
    let shards = view.written.map(|world| flags_of_each_shard(controller, world));
    let is_watched = |object: &Object, shards: &[Vec<String>]| {
        shards.is_empty() || shards.iter().any(|flags| Flags(flags).let_it_see(object, true))
    };
    for after in describe(controller).reconciles().iter().flat_map(|kind| view.written.head.of(*kind)) {
        let was_watched = view.written.base.get(&after.id()).is_none_or(|before| is_watched(before, &shards.base));
        if was_watched && flux::owner_of(after).is_some() && !is_watched(after, &shards.head) {
            findings.harm(&after.id(), HarmKind::Breaks, Cause::Unwatched);
        }
    }
}

fn shards_of(controller: Controller, world: &World) -> impl Iterator<Item = &Object> {
    let is_shard = move |deployment: &&Object| {
        deployment.name().starts_with(controller.name()) && deployment["spec"]["replicas"] != 0
    };
    world.of(Kind::DEPLOYMENT).filter(is_shard)
}

fn flags_of_each_shard(controller: Controller, world: &World) -> Vec<Vec<String>> {
    let flags = |shard: &Object| {
        shard
            .pointer(&format!("{CONTAINER}/args"))
            .map(texts)
            .unwrap_or_default()
            .into_iter()
            .map(String::from)
            .collect()
    };
    shards_of(controller, world).map(flags).collect()
}

/// The lab's controllers need no Service, DNS, network policy or quota, and bring their own CRDs.
fn changed_surroundings(view: &View) -> Vec<ObjectId> {
    let is_needed = |id: &&ObjectId| match id.namespace.as_str() {
        flux::NAMESPACE if id.is(Kind::SERVICE) => id.name.starts_with(Controller::Source.name()),
        flux::NAMESPACE => ["ResourceQuota", "LimitRange"].contains(&id.kind.as_str()),
        SYSTEM_NAMESPACE => ["coredns", "kube-dns"].contains(&id.name.as_str()) && !id.group.contains('.'),
        _ => {
            let is_own = [Kind::KUSTOMIZATION, Kind::GIT_REPOSITORY].iter().any(|kind| id.name.ends_with(kind.group));
            id.is(Kind::CRD) && is_own && view.live.base.get(id).is_some()
        }
    };
    let from_git = view.tracked.base.keys().chain(view.tracked.head.keys()).filter(is_needed).unique();
    let changed = from_git.filter(|id| view.content_differs(id)).cloned();
    let policies =
        [flux::NAMESPACE, SYSTEM_NAMESPACE].map(|namespace| admission::changed_network_policies(namespace, view));
    changed.chain(policies.concat()).collect()
}

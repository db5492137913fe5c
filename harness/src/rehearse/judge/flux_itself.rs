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
use crate::rehearse::plan::pin;
use crate::rehearse::sides::Sides;

const CONTAINER: &str = "/spec/template/spec/containers/0";

pub fn find(view: &View, findings: &mut Findings) {
    if view.is_flux_down {
        return;
    }
    for controller in Controller::ALL {
        check_controller(controller, view, findings);
        check_shards(controller, view, findings);
    }
    let service = Kind::SERVICE.id(flux::NAMESPACE, Controller::Source.name());
    // source-controller has fetched the head before it arrives, so the lab does not show what that takes from it.
    let account = rights::account_of(Controller::Source);
    let has_releases = view.live.head.of(Kind::HELM_RELEASE).next().is_some();
    let at_work = Controller::ALL.into_iter().filter(|controller| has_releases || *controller != Controller::Helm);
    let mut needed = at_work.map(rights::account_of).chain([service.clone()]);
    if let Some(lost) = &needed.find(|id| view.is_lost(id) && view.live.head.get(id).is_none()) {
        findings.harm(lost, HarmKind::FluxDown, Cause::Vital);
    } else if view.play.versions.base == view.play.versions.head {
        let changed = changed_surroundings(service, view).into_iter().chain(rights::lost_by_account(&account, view));
        changed.for_each(|id| findings.doubt(&id, Doubt::FluxDependsOnIt));
    }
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

fn flags_of_each_shard(controller: Controller, world: &World) -> Vec<Vec<String>> {
    let is_shard =
        |deployment: &&Object| deployment.name().starts_with(controller.name()) && deployment["spec"]["replicas"] != 0;
    let shards = world.of(Kind::DEPLOYMENT).filter(is_shard);
    let flags = |shard: &Object| {
        shard
            .pointer(&format!("{CONTAINER}/args"))
            .map(texts)
            .unwrap_or_default()
            .into_iter()
            .map(String::from)
            .collect()
    };
    shards.map(flags).collect()
}

/// The lab's controllers need no Service, network policy or quota, and bring their own CRDs.
fn changed_surroundings(service: ObjectId, view: &View) -> Vec<ObjectId> {
    let is_needed = |id: &&ObjectId| {
        let limits_pods =
            id.namespace == flux::NAMESPACE && ["ResourceQuota", "LimitRange"].contains(&id.kind.as_str());
        let is_own_crd =
            |kind: Kind| id.is(Kind::CRD) && id.name.ends_with(kind.group) && view.live.base.get(id).is_some();
        **id == service || limits_pods || is_own_crd(Kind::KUSTOMIZATION) || is_own_crd(Kind::GIT_REPOSITORY)
    };
    let changed = view.tracked.head.keys().filter(is_needed).filter(|id| view.content_differs(id)).cloned();
    changed.chain(admission::changed_network_policies(flux::NAMESPACE, view)).collect()
}

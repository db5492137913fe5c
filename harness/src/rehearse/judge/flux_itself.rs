//! What the change does to Flux's controllers: their versions, their flags, and what their pods depend on.

use itertools::Itertools;
use serde_json::{Value, json};

use super::findings::Findings;
use super::view::View;
use crate::flux::{self, Flags, describe};
use crate::model::json::texts;
use crate::model::object::fields::quantity;
use crate::model::object::{Kind, Object, World};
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
    check_network(view, findings);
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

/// The lab's controllers are processes, which take only their flags from the Deployment.
fn pods_may_not_start(before: &Object, after: &Object) -> bool {
    let [old, new] = [before, after].map(|deployment| {
        let mut manifest = Value::clone(deployment);
        if let Some(container) = manifest.pointer_mut(CONTAINER) {
            json_patch::merge(container, &json!({"args": null, "resources": null}));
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
    let shards = world.of(Kind::DEPLOYMENT).filter(|deployment| deployment.name().starts_with(controller.name()));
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

/// The lab's controllers reach each other and the API server without Services and network policies.
fn check_network(view: &View, findings: &mut Findings) {
    let storage = Kind::SERVICE.id(flux::NAMESPACE, Controller::Source.name());
    if view.is_lost(&storage) && view.live.head.get(&storage).is_none() {
        return findings.harm(&storage, HarmKind::FluxDown, Cause::Vital);
    }
    let is_policy = |object: &&Object| {
        object.text("/kind").ends_with("NetworkPolicy") && ["", flux::NAMESPACE].contains(&object.namespace())
    };
    let policies = view.written.map(|world| world.all().filter(is_policy).map(Object::id).collect_vec());
    // Without any policy, all traffic is allowed.
    let policies = if policies.head.is_empty() { Vec::new() } else { [policies.base, policies.head].concat() };
    let is_upgrade = view.play.versions.base != view.play.versions.head;
    for id in policies.into_iter().chain([storage]).unique() {
        let specs = view.versions(&id).map(|version| version.map(|object| (&object["spec"], &object["specs"])));
        let is_from_git = view.tracked.both().iter().any(|tracked| tracked.contains_key(&id));
        if specs.base != specs.head && is_from_git && !is_upgrade {
            findings.doubt(&id, Doubt::FluxDependsOnIt);
        }
    }
}

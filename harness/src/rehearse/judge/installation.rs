//! Flux's own pods, and all that they need. The lab's controllers are processes, so no play shows a change to these.

use itertools::Itertools;
use serde_json::{Value, json};

use super::findings::Findings;
use super::view::View;
use super::{admission, rights};
use crate::flux;
use crate::model::json::texts;
use crate::model::object::fields::quantity;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Cause, Doubt, HarmKind};
use crate::model::version::Controller;
use crate::rehearse::plan::{flags, pin, standing};
use crate::rehearse::sides::Sides;

const NOTIFIER: &str = "notification-controller";
/// Each controller with the group of its objects.
const CONTROLLERS: [(&str, &str); 8] = [
    ("source-controller", Kind::GIT_REPOSITORY.group),
    ("kustomize-controller", Kind::KUSTOMIZATION.group),
    ("helm-controller", Kind::HELM_RELEASE.group),
    (NOTIFIER, "notification.toolkit.fluxcd.io"),
    ("source-watcher", "source.extensions.fluxcd.io"),
    ("image-reflector-controller", "image.toolkit.fluxcd.io"),
    ("image-automation-controller", "image.toolkit.fluxcd.io"),
    ("flux-operator", "fluxcd.controlplane.io"),
];
/// A pod does not start without an object of these kinds that it names.
const NEEDED_BY_PODS: [&str; 6] =
    ["ConfigMap", "Secret", "PersistentVolumeClaim", "ServiceAccount", "PriorityClass", "RuntimeClass"];
const SYSTEM_NAMESPACE: &str = "kube-system";
/// How the names of the objects begin that make up the cluster's DNS.
const DNS: [&str; 3] = ["coredns", "kube-dns", "node-local-dns"];
const POD_SECURITY: &str = "pod-security.kubernetes.io/enforce";
/// `flux install` puts its version on each object under this label.
const VERSION: &str = "app.kubernetes.io/version";

pub fn find(view: &View, findings: &mut Findings) {
    let mut changed = changed_surroundings(view);
    for (name, group) in CONTROLLERS.into_iter().filter(|(name, _)| has_work(name, view)) {
        let deployment = Kind::DEPLOYMENT.id(flux::NAMESPACE, name);
        if standing::is_down(&deployment, view.live.as_ref()) {
            let cause = if view.is_lost(&deployment) { Cause::Vital } else { Cause::ScaledToZero };
            findings.harm(&deployment, HarmKind::FluxDown, cause);
        }
        for needed in needed_by(name, view) {
            if view.is_lost(&needed) && !standing::exists(&needed, &view.live.head) {
                findings.harm(&needed, HarmKind::FluxDown, Cause::Vital);
            } else if view.content_differs(&needed) || view.identity_differs(&needed) {
                changed.push(needed);
            }
        }
        for after in running(name, &view.written.head) {
            if view.written.base.get(&after.id()).is_some_and(|before| pods_may_not_start(before, after)) {
                findings.doubt(&after.id(), Doubt::FluxDependsOnIt);
            }
        }
        let crds = view.tracked.base.keys().filter(|id| id.is(Kind::CRD) && id.name.ends_with(group));
        changed.extend(crds.filter(|id| view.content_differs(id)).cloned());
        changed.extend(rights::lost_by_account(&Kind::SERVICE_ACCOUNT.id(flux::NAMESPACE, name), view));
    }
    for id in changed.iter().filter(|id| !comes_with_an_upgrade(id, view)) {
        findings.doubt(id, Doubt::FluxDependsOnIt);
    }
}

pub fn has_work(controller: &str, view: &View) -> bool {
    // Each of its events holds a reconcile up until it has been sent.
    let sends_events = |deployment: &Object| {
        flags::arguments_of(deployment).iter().any(|flag| flag.starts_with("--events-addr") && flag.contains(NOTIFIER))
    };
    let has_objects = |group: &str| view.live.head.all().any(|object| object.id().group == group);
    controller == Controller::Source.name()
        || CONTROLLERS.iter().any(|(name, group)| *name == controller && has_objects(group))
        || (controller == NOTIFIER && view.written.head.of(Kind::DEPLOYMENT).any(sends_events))
}

/// The Deployments of a controller and of its shards.
pub fn running<'w>(controller: &'w str, world: &'w World) -> impl Iterator<Item = &'w Object> {
    let is_running =
        move |deployment: &&Object| deployment.name().starts_with(controller) && deployment["spec"]["replicas"] != 0;
    world.of(Kind::DEPLOYMENT).filter(is_running)
}

/// The objects in git that the controller's pods name, and the Services that lead to those pods.
fn needed_by(controller: &str, view: &View) -> Vec<ObjectId> {
    let deployments = running(controller, &view.written.head).collect_vec();
    let is_needed_by = |object: &Object, deployment: &Object| {
        if !["", deployment.namespace()].contains(&object.namespace()) {
            return false;
        }
        if object.is(Kind::SERVICE) {
            return object.name() == deployment.name() || admission::selects(object, deployment);
        }
        NEEDED_BY_PODS.contains(&object.text("/kind"))
            && texts(&deployment["spec"]["template"]["spec"]).contains(&object.name())
    };
    let from_git = view.tracked.base.keys().filter_map(|id| view.written.base.get(id));
    let needed = from_git.filter(|object| deployments.iter().any(|deployment| is_needed_by(object, deployment)));
    // Git may have these two though something else installs the Deployment.
    let by_name = [Kind::SERVICE_ACCOUNT, Kind::SERVICE].map(|kind| kind.id(flux::NAMESPACE, controller));
    needed.map(Object::id).chain(by_name).unique().filter(|id| view.tracked.base.contains_key(id)).collect()
}

fn pods_may_not_start(before: &Object, after: &Object) -> bool {
    let memory_of = |deployment: &Object| {
        let limit = deployment.pointer("/spec/template/spec/containers/0/resources/limits/memory");
        limit.and_then(quantity).unwrap_or(f64::INFINITY)
    };
    if memory_of(after) < memory_of(before) || repository_of(before) != repository_of(after) {
        return true;
    }
    let (old, new) = (unplayed_part(before), unplayed_part(after));
    if pin::image_of(before) == pin::image_of(after) {
        return old != new;
    }
    // A new release adds to its pods, and regenerating the manifests drops what someone had added by hand.
    let kept = texts(&new);
    texts(&old).iter().any(|text| !kept.contains(text))
}

/// What its pods have besides their version, their resources, and the flags that the lab follows or names.
fn unplayed_part(deployment: &Object) -> Value {
    let is_played = Controller::ALL.iter().any(|controller| deployment.id() == flux::deployment_id(*controller));
    let mut arguments = flags::arguments_of(deployment);
    arguments.retain(|flag| flag.starts_with("--storage-") || !(is_played || flags::is_irrelevant(flag)));

    let mut template = deployment["spec"]["template"].clone();
    json_patch::merge(&mut template, &json!({"metadata": {"annotations": null, "labels": {VERSION: null}}}));
    if let Some(container) = template.pointer_mut("/spec/containers/0") {
        json_patch::merge(container, &json!({"args": arguments, "image": null, "resources": null}));
    }
    template
}

/// Its image without the tag and the digest.
fn repository_of(deployment: &Object) -> &str {
    let image = pin::image_of(deployment).split('@').next().unwrap_or_default();
    image.rsplit_once(':').map_or(image, |(repository, _)| repository)
}

/// The DNS, network policies, quotas and pod security that apply to all of Flux's pods.
fn changed_surroundings(view: &View) -> Vec<ObjectId> {
    let applies = |id: &&ObjectId| match id.namespace.as_str() {
        flux::NAMESPACE => ["ResourceQuota", "LimitRange"].contains(&id.kind.as_str()),
        SYSTEM_NAMESPACE => DNS.iter().any(|name| id.name.starts_with(name)) && !id.group.contains('.'),
        _ => false,
    };
    let from_git = view.tracked.base.keys().chain(view.tracked.head.keys()).filter(applies).unique();
    let mut changed = from_git.filter(|id| view.content_differs(id)).cloned().collect_vec();
    for namespace in [flux::NAMESPACE, SYSTEM_NAMESPACE] {
        changed.extend(admission::changed_network_policies(namespace, view));
    }
    let namespace = Kind::NAMESPACE.id("", flux::NAMESPACE);
    let level = view.versions(&namespace).map(|version| version.and_then(|namespace| namespace.label(POD_SECURITY)));
    if level.head == Some("restricted") && level.base != level.head {
        changed.push(namespace);
    }
    changed
}

/// Whether the object is part of a release of Flux that was played.
fn comes_with_an_upgrade(id: &ObjectId, view: &View) -> bool {
    let Sides { base, head } = view.versions(id).map(|version| version.and_then(|object| object.label(VERSION)));
    view.play.versions.base != view.play.versions.head && head.is_some() && base != head
}

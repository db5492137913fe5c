//! A source that is not fetched may hold anything, such as a release that reads a ConfigMap of this repository, and an
//! unplayed chart may have any object. These are the changes that could reach such a thing.

use itertools::Itertools;

use super::findings::Findings;
use super::unplayed::{self, Unplayed};
use super::view::View;
use crate::flux::helm::Target;
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, Ownership};
use crate::model::json::texts;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::Trigger;
use crate::rehearse::plan::pin;

/// The label by which Flux watches a ConfigMap or a Secret with values or variables.
const WATCHED: &str = "reconcile.fluxcd.io/watch";

/// The unplayed owners that are worth playing, though the change is not seen to reach them.
pub fn witnesses(view: &View, unplayed: &Unplayed) -> Vec<ObjectId> {
    let objects = view.written.both().into_iter().flat_map(World::all);
    let changed =
        objects.filter(|object| flux::owner_of(object).is_some() && view.content_differs(&object.id())).collect_vec();
    let has_far_effects = view.play.has_unread_changes || changed.iter().any(|object| may_be_relied_on(object, view));
    let is_a_witness = |id: &&ObjectId| match view.written.head.get(id) {
        Some(release) if release.is(Kind::HELM_RELEASE) => {
            may_bring_a_new_kind(release, view) || changed.iter().any(|object| may_collide(object, release, view))
        }
        Some(kustomization) => {
            let namespaces = [kustomization.namespace(), kustomization.text("/spec/targetNamespace")];
            let is_near = |object: &&Object| can_hold_values(object) && namespaces.contains(&object.namespace());
            may_hide_anything(id, view) && (has_far_effects || changed.iter().any(is_near))
        }
        None => false,
    };
    unplayed.keys().filter(is_a_witness).cloned().collect()
}

pub fn find(view: &View, findings: &mut Findings) {
    for unreached in findings.unrehearsed.iter_mut().filter(|unrehearsed| unrehearsed.trigger.is_none()) {
        unreached.trigger = unread_values_for(&unreached.object, view).map(Trigger::Object);
    }
}

/// Values that change, and that nothing known reads. The unplayed Kustomization then most likely has their reader.
fn unread_values_for(id: &ObjectId, view: &View) -> Option<ObjectId> {
    if !may_hide_anything(id, view) {
        return None;
    }
    let target = view.written.head.get(id)?.text("/spec/targetNamespace");
    let is_mentioned = |name: &str| {
        view.written.both().into_iter().flat_map(World::all).any(|other| other["spec"].to_string().contains(name))
    };
    let objects = view.written.both().into_iter().flat_map(World::all);
    let changed = objects.filter(|object| looks_like_values(object) && view.content_differs(&object.id()));
    let mut near = changed.filter(|values| target.is_empty() || target == values.namespace());
    near.find(|values| !is_mentioned(values.name())).map(Object::id)
}

fn may_hide_anything(id: &ObjectId, view: &View) -> bool {
    let Some(kustomization) = view.written.head.get(id).filter(|_| id.is(Kind::KUSTOMIZATION)) else { return false };
    let source = view.written.head.get(&Kustomizations.source(kustomization));
    let is_built_whole = view.live.head.get(id).is_some_and(|live| live.holds("Ready"))
        && view.readings(id).head.is_some_and(|reading| reading.gap.is_none());
    !is_built_whole && !Kustomizations.is_remote(kustomization) && !source.is_some_and(pin::installs_flux)
}

fn may_be_relied_on(changed: &Object, view: &View) -> bool {
    let id = changed.id();
    if can_hold_values(changed) {
        return looks_like_values(changed)
            || flux::owners(&view.written.base).any(|owner| owner.value_holders().contains(&id));
    }
    let is_shared = Kind::FETCHED.iter().chain([&Kind::CRD]).any(|kind| id.is(*kind));
    view.is_lost(&id) || (is_shared && view.written.base.get(&id).is_some() && unplayed::input_differs(&id, view))
}

/// Whether its name suggests that it installs the CRD of a kind which the head is the first to use.
fn may_bring_a_new_kind(release: &Object, view: &View) -> bool {
    let name = format!("{} {}", release.name(), release.text("/spec/chart/spec/chart"));
    let mut unknown = view.play.ledger.first_uses.iter().filter(|first| !view.facts.has_kind(&first.object).value());
    unknown
        .any(|first| name.contains("crd") || first.object.group.rsplit('.').skip(1).any(|label| name.contains(label)))
}

/// Whether the release's chart may have the same object or the same node port, or may use the changed source.
fn may_collide(changed: &Object, release: &Object, view: &View) -> bool {
    let (id, Target { name, namespace, .. }) = (changed.id(), Target::of(release));
    let values = release["spec"]["values"].to_string();
    let mut node_ports = changed.items("/spec/ports").iter().filter_map(|port| port["nodePort"].as_u64());
    if node_ports.any(|port| values.contains(&port.to_string())) {
        return true;
    }
    let is_in_its_values = texts(&release["spec"]["values"]).contains(&id.name.as_str());
    if flux::is_reconciled(&id) {
        // Its chart may make releases or Kustomizations, which then use that source.
        return is_in_its_values && !flux::is_owner(&id);
    }
    if !["", &namespace].contains(&id.namespace.as_str()) {
        return false;
    }
    let is_named_for_it = id.name.starts_with(&name) || is_in_its_values;
    if view.is_lost(&id) {
        // A generator's objects come and go with each change of their content.
        let is_common = can_hold_values(changed) || id.namespace.is_empty();
        return is_named_for_it || !is_common;
    }
    let has_fixed_fields = id.group == Kind::DEPLOYMENT.group || id.is(Kind::SERVICE) || id.is(Kind::CLAIM);
    is_named_for_it && has_fixed_fields && view.written.base.get(&id).is_none()
}

fn can_hold_values(object: &Object) -> bool {
    object.is(Kind::CONFIG_MAP) || object.is(Kind::SECRET)
}

fn looks_like_values(object: &Object) -> bool {
    let mut keys = object["data"].as_object().into_iter().flat_map(|data| data.keys());
    let is_from_git = can_hold_values(object) && flux::owner_of(object).is_some();
    is_from_git && (object.label(WATCHED).is_some() || keys.any(|key| key.contains("values")))
}

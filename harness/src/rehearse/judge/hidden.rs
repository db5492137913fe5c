//! A source that is not fetched may hold anything, such as a release that reads a ConfigMap of this repository. These
//! are the changes that could reach such an object.

use super::findings::Findings;
use super::unplayed::{self, Unplayed};
use super::view::View;
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, Ownership};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::Trigger;
use crate::rehearse::marks;
use crate::rehearse::plan::pin;

/// The label by which Flux watches a ConfigMap or a Secret with values or variables.
const WATCHED: &str = "reconcile.fluxcd.io/watch";

/// The unplayed Kustomizations whose sources are worth fetching, though the change is not seen to reach them.
pub fn witnesses(view: &View, unplayed: &Unplayed) -> Vec<ObjectId> {
    if !view.written.base.all().any(|before| may_be_relied_on(before, view)) {
        return Vec::new();
    }
    unplayed.keys().filter(|id| may_hide_anything(id, view)).cloned().collect()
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
    let is_mentioned = |name: &str| view.written.base.all().any(|other| other["spec"].to_string().contains(name));
    let changed =
        view.written.base.all().filter(|before| looks_like_values(before) && view.content_differs(&before.id()));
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

fn may_be_relied_on(before: &Object, view: &View) -> bool {
    let id = before.id();
    if flux::owner_of(before).is_none() || marks::is_stand_in(before) {
        return false;
    }
    if id.is(Kind::CONFIG_MAP) || id.is(Kind::SECRET) {
        let has_variables = || flux::owners(&view.written.base).any(|owner| owner.value_holders().contains(&id));
        return view.content_differs(&id) && (looks_like_values(before) || has_variables());
    }
    let is_shared = Kind::FETCHED.iter().chain([&Kind::CRD]).any(|kind| id.is(*kind));
    view.is_lost(&id) || (is_shared && unplayed::input_differs(&id, view))
}

fn looks_like_values(object: &Object) -> bool {
    let mut keys = object["data"].as_object().into_iter().flat_map(|data| data.keys());
    let is_from_git = (object.is(Kind::CONFIG_MAP) || object.is(Kind::SECRET)) && flux::owner_of(object).is_some();
    is_from_git && (object.label(WATCHED).is_some() || keys.any(|key| key.contains("values")))
}

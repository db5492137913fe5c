//! What a deletion or a forced apply may destroy beyond what the lab has, such as the contents of a Namespace.

use std::collections::BTreeSet;

use super::findings::Findings;
use super::unplayed::Unplayed;
use super::view::View;
use super::{deleted, real, updates};
use crate::flux::helm::Target;
use crate::flux::kustomize::Kustomizations;
use crate::flux::{self, FluxObject, Ownership};
use crate::model::json::texts;
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::rehearsal::{Action, Doubt, Note};
use crate::rehearse::plan::readers::RESOURCE_SET;
use crate::rehearse::plan::{kinds, pin};

pub fn find(view: &View, unplayed: &Unplayed, findings: &mut Findings) {
    let containers = view.written.base.of(Kind::NAMESPACE).chain(view.written.base.of(Kind::CRD));
    for container in containers.filter(|container| view.is_lost(&container.id())) {
        if let Some(doubt) = unknown_contents(container, unplayed, view) {
            findings.doubt(&container.id(), doubt);
        }
    }

    let created = findings.changes.values().filter(|change| change.action == Action::Create);
    let created = created.filter_map(|change| view.written.head.get(&change.object));
    let forced = created.filter(|object| updates::is_forced(object, view) && !object.is(Kind::HELM_RELEASE));
    for object in forced.filter(|object| deleted::may_hold_data(object, view)).collect::<Vec<_>>() {
        let is_it = |other: &ObjectId| other.kind == object.id().kind && other.name == object.name();
        if let Some(doubt) = leftover(is_it, None, view) {
            findings.doubt(&object.id(), doubt);
        }
    }

    for deleted in view.tracked.base.keys().filter(|id| view.is_lost(id)) {
        if let Some(release) = adopter_of(deleted, unplayed, view) {
            findings.doubt(deleted, Doubt::MayBeAdopted { release });
        }
    }

    for object in view.live.head.all().filter(|object| object.is_terminating()) {
        unfinished_deletion(object, view, findings);
    }
    if view.is_flux_down {
        findings.notes.push(Note::EndsWithFluxDown);
    }
}

/// The unplayed owners that could tell what a deleted Namespace holds, or whether a deleted object is theirs too.
pub fn witnesses(view: &View, unplayed: &Unplayed) -> Vec<ObjectId> {
    let namespaces = view.written.base.of(Kind::NAMESPACE).filter(|namespace| view.is_lost(&namespace.id()));
    let fillers = namespaces.flat_map(|namespace| fillers(Some(namespace.name()), unplayed, view)).cloned();
    let deleted = view.tracked.base.keys().filter(|id| view.is_lost(id));
    fillers.chain(deleted.filter_map(|id| adopter_of(id, unplayed, view))).collect()
}

fn fillers<'u>(namespace: Option<&str>, unplayed: &'u Unplayed, view: &View) -> Vec<&'u ObjectId> {
    let makers = unplayed.iter().filter(|(_, doubt)| **doubt != Doubt::OtherCluster).map(|(id, _)| id);
    makers.filter(|id| view.written.base.get(id).is_some_and(|maker| may_fill(maker, namespace, view))).collect()
}

fn unknown_contents(container: &Object, unplayed: &Unplayed, view: &View) -> Option<Doubt> {
    let namespace = container.is(Kind::NAMESPACE).then(|| container.name());
    if view.snapshot().is_some_and(|(snapshot, _)| real::lacks_a_kind_in(&container.id(), snapshot, view)) {
        return Some(Doubt::UnknownContents { filled_by: None });
    }
    let seen = view.snapshot().filter(|(snapshot, _)| snapshot.object(&container.id()).is_some());
    let was_seen_at_work = |id: &ObjectId| {
        seen.is_some_and(|(snapshot, _)| snapshot.object(id).is_some() && view.facts.is_current_for(id))
    };
    if let Some(maker) = fillers(namespace, unplayed, view).into_iter().find(|maker| !was_seen_at_work(maker)) {
        return Some(Doubt::UnknownContents { filled_by: Some(maker.clone()) });
    }
    let Some(namespace) = namespace else {
        // Its operator, and people, may have made objects of the kind.
        let is_data_free = kinds::defined_by(container).is_some_and(|kind| view.facts.is_data_free(&kind));
        return (!is_data_free && seen.is_none()).then_some(Doubt::UnknownContents { filled_by: None });
    };
    let is_played =
        |id: &ObjectId| view.live.base.get(&ObjectId { namespace: namespace.into(), ..id.clone() }).is_some();
    let may_be_inside =
        |id: &ObjectId| id.namespace == namespace || id.namespace.is_empty() || id.namespace.contains('$');
    let since = seen.and_then(|(_, observation)| observation.commits_since.as_ref());
    leftover(|id| may_be_inside(id) && !is_played(id), since, view)
}

/// Whether what it makes may be in this namespace, or with `None` anywhere.
fn may_fill(maker: &Object, namespace: Option<&str>, view: &View) -> bool {
    if maker.is(Kind::HELM_RELEASE) {
        let target = Target::of(maker);
        let mut places = texts(&maker["spec"]["values"]);
        places.extend([target.namespace.as_str(), &target.storage_namespace]);
        return namespace.is_none_or(|namespace| places.contains(&namespace));
    }
    if maker.is(Kind::KUSTOMIZATION) {
        let installs_flux = view.written.base.get(&Kustomizations.source(maker)).is_some_and(pin::installs_flux);
        let target = if installs_flux { flux::NAMESPACE } else { maker.text("/spec/targetNamespace") };
        return target.is_empty() || namespace.is_none_or(|namespace| namespace == target);
    }
    maker.is(RESOURCE_SET)
}

/// Helm adopts an object that is there already, and leaves the labels by which Flux prunes it. Charts name their
/// workloads and Services after the release.
fn adopter_of(deleted: &ObjectId, unplayed: &Unplayed, view: &View) -> Option<ObjectId> {
    if deleted.group != Kind::DEPLOYMENT.group && !deleted.is(Kind::SERVICE) {
        return None;
    }
    let may_have_it = |release: &&Object| {
        let Target { namespace, name, .. } = Target::of(release);
        namespace == deleted.namespace && (deleted.name == name || deleted.name.starts_with(&format!("{name}-")))
    };
    let releases = view.written.head.of(Kind::HELM_RELEASE).filter(may_have_it);
    releases.map(Object::id).find(|id| unplayed.get(id) == Some(&Doubt::ChartNotPlayed))
}

/// An object that git once gave the cluster, and that the base does not. A snapshot shows all but those `since` it.
fn leftover(is_wanted: impl Fn(&ObjectId) -> bool, since: Option<&BTreeSet<String>>, view: &View) -> Option<Doubt> {
    if since.is_some_and(BTreeSet::is_empty) {
        return None;
    }
    let Some(leftovers) = &view.record.leftovers else { return Some(Doubt::HistoryCutShort) };
    let is_live = |id: &&ObjectId| view.live.base.of_kind(&id.kind, &id.group).any(|object| object.name() == id.name);
    let removed = leftovers.removed.iter().map(|(id, commit)| (id, Some(commit.clone())));
    let unbuilt = leftovers.in_files.iter().filter(|id| !is_live(id)).map(|id| (id, None));
    let is_unseen =
        |commit: &Option<String>| since.is_none_or(|since| commit.as_ref().is_some_and(|id| since.contains(id)));
    match removed.chain(unbuilt).find(|(id, commit)| is_wanted(id) && is_unseen(commit)) {
        Some((id, removed_by)) => Some(Doubt::Leftover { kind: id.kind.clone(), name: id.name.clone(), removed_by }),
        None => (!leftovers.is_complete && since.is_none()).then_some(Doubt::HistoryCutShort),
    }
}

fn unfinished_deletion(object: &Object, view: &View, findings: &mut Findings) {
    if !view.is_flux_down {
        let is_new =
            view.is_lost(&object.id()) && !view.live.base.get(&object.id()).is_some_and(Object::is_terminating);
        if let Some(finalizer) = object.finalizers().next()
            && is_new
            && !object.awaits_finalizing()
        {
            findings.doubt(&object.id(), Doubt::ForeignFinalizer { finalizer: finalizer.into() });
        }
    } else if object.awaits_finalizing() {
        let doomed = flux::doomed_with(object, &view.live.head).into_iter();
        for data in doomed.filter(|doomed| deleted::may_hold_data(doomed, view)) {
            findings.doubt(&data.id(), Doubt::LeftToFinalize { owner: object.id() });
        }
    }
}

//! The objects that make others and that the lab could not play, and whether the change reaches them.

use std::collections::BTreeMap;

use super::findings::Findings;
use super::rights;
use super::view::View;
use crate::flux::helm::{self, HelmReleases, Target};
use crate::flux::{self, FluxObject, Owner, Ownership};
use crate::model::json::texts;
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Doubt, Note, Trigger, Unrehearsed};
use crate::rehearse::marks::{self, CIPHERTEXT};
use crate::rehearse::plan::charts::{self, chart_of};
use crate::rehearse::plan::instance::{self, FLUX_INSTANCE};
use crate::rehearse::plan::readers::{self, RESOURCE_SET};
use crate::rehearse::plan::{artifacts, standing};
use crate::rehearse::sides::Sides;
use crate::rehearse::worlds;

const INPUT_PROVIDER: Kind = Kind::new("ResourceSetInputProvider", RESOURCE_SET.group);

pub type Unplayed = BTreeMap<ObjectId, Doubt>;

pub fn all(view: &View) -> Unplayed {
    let readers = view.play.readings.both().into_iter().flatten().map(|reading| reading.reader.clone());
    let others = view.live.both().into_iter().flat_map(|world| world.of(FLUX_INSTANCE).chain(world.of(INPUT_PROVIDER)));
    readers.chain(others.map(Object::id)).filter_map(|id| Some((id.clone(), obstacle(&id, view)?))).collect()
}

pub fn report(view: &View, unplayed: &Unplayed, findings: &mut Findings) {
    for (id, doubt) in unplayed {
        let trigger = trigger(id, view);
        let obstacle = view.record.obstacles.iter().find(|(owner, _)| owner == id && lacks_only_files(doubt));
        let doubt = obstacle.map_or(doubt, |(_, cause)| cause);
        // Most releases are not played, and the stand-ins list them.
        if trigger.is_some() || *doubt != Doubt::ChartNotPlayed {
            findings.unrehearsed.push(Unrehearsed::new(id.clone(), doubt.clone(), trigger));
        }
    }
    let is_played = |id: ObjectId| !unplayed.contains_key(&id) && !view.play.asleep.contains(&id);
    for owner in flux::owners(&view.live.base).filter(|owner| is_played(owner.id())) {
        check_played(owner, view, findings);
    }
}

/// Whether a fetch, or for a release helm-controller, could end this doubt.
pub fn lacks_only_files(doubt: &Doubt) -> bool {
    matches!(
        doubt,
        Doubt::ChartNotPlayed | Doubt::OtherSource { .. } | Doubt::RemoteChartDependency | Doubt::MissingFiles { .. }
    )
}

fn obstacle(id: &ObjectId, view: &View) -> Option<Doubt> {
    let readings = view.readings(id);
    let mut readings = readings.both().into_iter().flatten();
    if view.play.asleep.contains(id) {
        return None;
    }
    if !flux::is_owner(id) {
        let is_emulated = id.is(artifacts::GENERATOR) && readings.all(|reading| reading.is_emulated);
        return (!is_emulated).then_some(Doubt::NoController);
    }
    for (live, written) in [(&view.live.head, &view.written.head), (&view.live.base, &view.written.base)] {
        let Some(object) = live.get(id) else { continue };
        if id.is(Kind::HELM_RELEASE) && !marks::is_served(object) {
            let release = written.get(id).unwrap_or(object);
            let helm = view.play.versions.base.helm.as_ref();
            return Some(match helm.and_then(|helm| charts::field_unknown_to(helm, release)) {
                _ if HelmReleases.is_remote(release) => Doubt::OtherCluster,
                Some(field) => Doubt::LaterHelmField { field: field.into() },
                None => Doubt::ChartNotPlayed,
            });
        }
        if let Some(doubt) = Owner::of(object).and_then(|owner| standing::out_of_reach(owner, live)) {
            return Some(doubt);
        }
    }
    if let Some(gap) = readings.find_map(|reading| reading.gap.clone()) {
        return Some(Doubt::MissingFiles { gap });
    }
    let before = view.live.base.get(id).filter(|before| !before.holds("Ready"))?;
    // If the lab has seen it work and then fail, it holds what the real cluster does.
    let is_understood = |after: &Object| {
        after.holds("Ready") || standing::is_broken_in_git(after) || standing::waits_for_a_dependency(after)
    };
    if has_worked(id, view) && view.live.head.get(id).is_none_or(is_understood) {
        return None;
    }
    Some(Doubt::FailsAtBase { message: standing::message(before).into() })
}

/// Whether an earlier commit left the owner Ready, or did not have it yet.
fn has_worked(id: &ObjectId, view: &View) -> bool {
    let lineage: Vec<_> = flux::lineage(id, &view.live.base).map(|owner| owner.id()).collect();
    view.stages.iter().any(|stage| {
        let nearest = lineage.iter().find_map(|id| stage.get(id));
        nearest.is_some_and(|owner| owner.holds("Ready") && !owner.is_suspended())
    })
}

pub fn trigger(id: &ObjectId, view: &View) -> Option<Trigger> {
    let Sides { base, head } = view.versions(id);
    if flux::is_owner(id) && head.or(base).is_some_and(FluxObject::is_suspended) {
        return None;
    }
    let changes_itself = if id.is(FLUX_INSTANCE) {
        let unplayed = |version: Option<&Object>| version.map(|instance| instance::unplayed_part(&instance["spec"]));
        unplayed(base) != unplayed(head)
    } else if id.is(RESOURCE_SET) || id.is(INPUT_PROVIDER) {
        // Their labels select them, and their annotations suspend them.
        worlds::differs(id, view.live.as_ref())
    } else if view.is_custom(id) && !id.is(artifacts::GENERATOR) {
        // The rules for operators judge what happens to the object itself.
        false
    } else {
        let recovers = base.zip(head).is_some_and(|(before, after)| !before.holds("Ready") && after.holds("Ready"));
        view.content_differs(id) || recovers
    };
    if changes_itself {
        return Some(Trigger::Itself);
    }
    if let Some(file) = view.changed_file_of(id) {
        return Some(Trigger::File(file.clone()));
    }
    let sides = [(base, &view.written.base), (head, &view.written.head)];
    let mut inputs = sides.into_iter().filter_map(|(object, world)| Some(inputs_of(object?, world))).flatten();
    let input = inputs.find(|input| input_differs(input, view));
    input.or_else(|| rights::lost_by(head?, view)).or_else(|| rival_of(base?, view)).map(Trigger::Object)
}

/// A changed HelmRelease that acts on the same release of Helm's as this one.
fn rival_of(release: &Object, view: &View) -> Option<ObjectId> {
    let place = |release: &Object| {
        let Target { name, storage_namespace, .. } = Target::of(release);
        (name, storage_namespace, HelmReleases.is_remote(release))
    };
    if !release.is(Kind::HELM_RELEASE) {
        return None;
    }
    let all = view.written.both().into_iter().flat_map(|world| world.of(Kind::HELM_RELEASE));
    let own = place(release);
    all.filter(|other| place(other) == own).map(Object::id).find(|other| view.content_differs(other))
}

/// How often a source is fetched makes no difference to those who read it.
pub fn input_differs(id: &ObjectId, view: &View) -> bool {
    let Sides { base: Some(before), head: Some(after) } = view.versions(id) else { return view.content_differs(id) };
    if id.group != Kind::GIT_REPOSITORY.group || view.is_lost(id) {
        return view.content_differs(id);
    }
    let [old, new] = [before, after].map(|source| {
        let mut spec = source["spec"].clone();
        json_patch::merge(&mut spec, &serde_json::json!({"interval": null, "timeout": null}));
        (spec, source.annotation(CIPHERTEXT))
    });
    old != new
}

/// The objects that decide what this one makes.
pub fn inputs_of(object: &Object, written: &World) -> Vec<ObjectId> {
    let Some(rules) = flux::ownerships().find(|rules| object.is(rules.kind())) else {
        return mentioned_by(object, written);
    };
    let mut inputs = if object.is(Kind::HELM_RELEASE) {
        vec![helm::origin(object), chart_of(object, written).0]
    } else {
        vec![rules.source(object)]
    };
    let included: Vec<_> = inputs.iter().filter_map(|id| written.get(id)).flat_map(standing::included_by).collect();
    inputs.extend(included);
    for holder in rules.value_holders(object) {
        inputs.extend(standing::maker_of(&holder, written).map(Object::id));
        inputs.push(holder);
    }
    inputs
}

/// Another controller's object may read whatever it names. A template may have the name inside a longer text.
fn mentioned_by(object: &Object, written: &World) -> Vec<ObjectId> {
    let (words, is_template) = (texts(&object["spec"]), object.is(RESOURCE_SET));
    let can_be_read = |id: &ObjectId| {
        [Kind::CONFIG_MAP, Kind::SECRET, Kind::SERVICE_ACCOUNT].iter().any(|kind| id.is(*kind))
            && (is_template || id.namespace == object.namespace())
    };
    let is_mentioned = |id: &ObjectId| {
        let is_named = words.iter().any(|word| *word == id.name || (is_template && word.contains(&id.name)));
        (is_named && (can_be_read(id) || id.group == Kind::GIT_REPOSITORY.group))
            || (is_template && id.is(INPUT_PROVIDER))
    };
    written.all().map(Object::id).filter(is_mentioned).collect()
}

/// A played owner can still have missed a part of the change.
fn check_played(before: Owner, view: &View, findings: &mut Findings) {
    let id = before.id();
    let suspension = view.written.map(|world| standing::suspension_of(&id, world));
    let acts_again = if view.is_lost(&id) { !before.is_suspended() } else { suspension.head.is_none() };
    if let Some(suspended) = suspension.base.filter(|_| acts_again) {
        let was_running = |stage: &World| !stage.get(&suspended).is_some_and(FluxObject::is_suspended);
        let is_seen = view.snapshot().is_some_and(|(snapshot, _)| snapshot.owner(&id).is_some());
        if !is_seen && !view.record.has_whole_past && !view.stages.iter().any(was_running) {
            findings.doubt(&id, Doubt::Behind { suspended });
        }
    }
    let Some(after) = Owner::find(&id, &view.live.head).filter(|_| !view.is_lost(&id)) else { return };
    let changed_file = view.changed_file_of(&id);
    if let Some(suspended) = suspension.head {
        findings.notes.extend(changed_file.map(|_| Note::Suspended { owner: id, suspended }));
        return;
    }
    if let Some(source) = changed_mapped_source(&id, view) {
        findings.doubt(&id, Doubt::MappedSourceChanges { source });
    }
    if !before.holds("Ready") && trigger(&id, view).is_some() {
        let still_fails = !after.holds("Ready");
        let message = standing::message(if still_fails { &after } else { &before }).into();
        findings.notes.push(Note::FailsAtBase { owner: id.clone(), still_fails, message });
    }
    let Some(file) = changed_file.filter(|_| after.holds("Ready")) else { return };
    if id.is(Kind::HELM_RELEASE) {
        if before.applied_revision() == after.applied_revision() {
            findings.notes.push(Note::ChartNotReleased { release: id });
        }
    } else if !view.live.head.get(&after.source()).is_some_and(|source| source.is_at(after.applied_revision())) {
        findings.unrehearsed.push(Unrehearsed::new(id, Doubt::NotReconciled, Some(Trigger::File(file.clone()))));
    }
}

/// The source of a played owner, if the lab serves a folder in its place and the change asks for other content.
fn changed_mapped_source(id: &ObjectId, view: &View) -> Option<ObjectId> {
    let Sides { base: Some(before), head: Some(after) } = view.versions(id) else { return None };
    let source = readers::source_of(after, &view.written.head);
    let [old, new] = [chart_of(before, &view.written.base), chart_of(after, &view.written.head)];
    let is_mapped = !source.is(Kind::GIT_REPOSITORY) && !view.is_fetched_for(after, &view.written.head);
    (is_mapped && (input_differs(&source, view) || old.1["version"] != new.1["version"])).then_some(source)
}

//! What is particular to a HelmRelease: when it is uninstalled, and what playing its chart leaves open.

use serde_json::Value;

use super::findings::Findings;
use super::view::View;
use crate::flux::helm::Target;
use crate::flux::helm::storage::Hook;
use crate::flux::{self, FluxObject, dependencies};
use crate::model::object::{Kind, Object, ObjectId, World};
use crate::model::rehearsal::{Cause, Doubt, StandIn, StandInKind};
use crate::rehearse::marks::{self, CIPHERTEXT};
use crate::rehearse::plan::charts::chart_of;
use crate::rehearse::plan::standing;
use crate::rehearse::record::Reading;
use crate::rehearse::sides::Sides;

const NEWEST: &str = "/status/history/0";

pub fn find(view: &View, findings: &mut Findings) {
    let by_chance = view.play.changed_by_chance.iter();
    findings.stand_ins.extend(by_chance.map(|id| StandIn::new(StandInKind::RandomValues, id)));
    for reading in view.play.readings.both().into_iter().flatten() {
        let is_played = view.live.both().iter().any(|world| world.get(&reading.reader).is_some_and(marks::is_served));
        if is_played && reading.has_loosened_schema {
            findings.stand_ins.insert(StandIn::new(StandInKind::LoosenedSchema, &reading.reader));
        }
        for Hook { object, events } in &reading.hooks {
            findings
                .stand_ins
                .insert(StandIn::new(StandInKind::SkippedHook, format!("{object} ({})", events.join(", "))));
        }
    }
    for id in view.live.head.of(Kind::HELM_RELEASE).filter(|release| marks::is_served(release)).map(Object::id) {
        let Sides { base, head: Some(after) } = view.versions(&id) else { continue };
        let has_acted = base.is_none_or(|before| newest(before) != newest(after));
        if waits_for_a_suspended_one(base, after, view) {
            findings.doubt(&id, Doubt::DependsOnPast);
        } else if has_acted && let Some(hook) = harmful_hook(after, view) {
            findings.doubt(&id, Doubt::SkippedHook { hook });
        } else if has_acted && let Some(holder) = base.and_then(|before| unknown_values(before, after, view)) {
            findings.doubt(&id, Doubt::UnknownValues { holder });
        }
    }
}

/// The name of the chart and its two versions, if the release has been upgraded from one to the other.
pub fn new_version(release: &ObjectId, view: &View) -> Option<(String, String, String)> {
    let Sides { base, head } = view.versions(release);
    let [old, new] = [newest(base?), newest(head?)];
    // What follows a plus sign is the lab's own commit.
    let [from, to] = [old, new].map(|revision| revision["chartVersion"].as_str()?.split('+').next());
    let chart = old["chartName"].as_str().filter(|name| new["chartName"] == *name && from != to)?;
    Some((chart.into(), from?.into(), to?.into()))
}

fn newest(release: &Object) -> &Value {
    release.pointer(NEWEST).unwrap_or(&Value::Null)
}

/// Nothing shows whether a suspended release was Ready when it stopped.
fn waits_for_a_suspended_one(before: Option<&Object>, after: &Object, view: &View) -> bool {
    let was_awaited =
        |id: &ObjectId| before.is_some_and(|before| dependencies::of(before).any(|(other, _)| other == *id));
    let mut added = dependencies::of(after).map(|(id, _)| id).filter(|id| !was_awaited(id));
    !after.is_suspended() && added.any(|id| view.written.head.get(&id).is_some_and(FluxObject::is_suspended))
}

/// Helm deletes whatever has a hook's name before it creates the hook, and may delete the hook afterwards.
fn harmful_hook(release: &Object, view: &View) -> Option<ObjectId> {
    let action = release.text("/status/lastAttemptedReleaseAction");
    let may_hold_data = |id: &ObjectId| {
        let is_custom = id.group.contains('.') && !id.group.ends_with(".k8s.io");
        [Kind::CLAIM, Kind::VOLUME, Kind::NAMESPACE, Kind::STATEFUL_SET].iter().any(|kind| id.is(*kind))
            || (is_custom && !view.facts.is_data_free(id))
    };
    let is_at_stake = |id: &ObjectId| {
        // Helm's record has the release's namespace for a cluster-wide object too.
        let cluster_wide = ObjectId { namespace: String::new(), ..id.clone() };
        let is_anothers = [id, &cluster_wide].iter().any(|id| view.live.head.get(id).is_some()) && !id.is(Kind::CRD);
        is_anothers || (action == "upgrade" && may_hold_data(id))
    };
    if release["spec"][action]["disableHooks"] == true {
        return None;
    }
    let readings = view.readings(&release.id());
    // The real cluster may still have an earlier hook, and refuse to turn it into an ordinary object.
    let mut earlier = readings.base.into_iter().flat_map(|reading| &reading.hooks).map(|hook| &hook.object);
    if let Some(kept) = earlier.find(|id| view.tracked.head.contains_key(id) && !view.tracked.base.contains_key(id)) {
        return Some(kept.clone());
    }
    let hooks = readings.head?.hooks.iter();
    let mut due = hooks.filter(|hook| hook.events.iter().any(|event| event.ends_with(action)));
    due.find(|hook| is_at_stake(&hook.object)).map(|hook| hook.object.clone())
}

fn unknown_values(before: &Object, after: &Object, view: &View) -> Option<ObjectId> {
    if changes_only_images(before, after, view) {
        return None;
    }
    let sides = [(before, &view.written.base), (after, &view.written.head)];
    sides.into_iter().find_map(|(release, written)| unknown_values_of(release, written, view))
}

/// No other value can make a new image add or remove an object.
fn changes_only_images(before: &Object, after: &Object, view: &View) -> bool {
    let id = after.id();
    let names_an_image = |pointer: &str| pointer.starts_with("/values/") && pointer.to_lowercase().contains("image");
    let differences = json_patch::diff(&before["spec"], &after["spec"]);
    let has_same_inputs =
        super::unplayed::inputs_of(after, &view.written.head).iter().all(|input| !view.content_differs(input));
    has_same_inputs
        && view.changed_file_of(&id).is_none()
        && differences.iter().all(|difference| names_an_image(difference.path().as_str()))
}

/// A ConfigMap or a Secret that could set any value of the release, and whose content the lab has made up.
fn unknown_values_of(release: &Object, written: &World, view: &View) -> Option<ObjectId> {
    let whole_files = release.items("/spec/valuesFrom").iter().filter(|reference| reference["targetPath"].is_null());
    let is_given = |reference: &&Value| {
        view.record.given_variables.contains(reference["valuesKey"].as_str().unwrap_or("values.yaml"))
    };
    let mut holders = whole_files.filter(|reference| !is_given(reference)).map(|reference| {
        let kind = if reference["kind"] == Kind::SECRET.kind { Kind::SECRET } else { Kind::CONFIG_MAP };
        kind.id(release.namespace(), reference["name"].as_str().unwrap_or_default())
    });
    holders.find(|id| match written.get(id) {
        Some(holder) => {
            let reading = flux::owner_of(holder).and_then(|owner| view.readings(&owner).head);
            let may_be_generated =
                id.is(Kind::SECRET) && reading.is_some_and(|reading| reading.generates_from_ciphertext);
            marks::is_stand_in(holder) || holder.annotation(CIPHERTEXT).is_some() || may_be_generated
        }
        None => standing::maker_of(id, written).is_some(),
    })
}

/// That follows from the HelmRelease, so no chart is needed.
pub fn uninstall_by_change(before: &Object, after: &Object, view: &View) -> Option<Cause> {
    if !after.is(Kind::HELM_RELEASE) || after.is_suspended() {
        return None;
    }
    let [old, new] = [before, after].map(Target::of);
    let mut parts = vec![
        ("storage namespace", old.storage_namespace, new.storage_namespace),
        ("target namespace", old.namespace, new.namespace),
        ("release name", old.name, new.name),
    ];
    if after["spec"]["upgrade"]["chartNameChangeStrategy"] != "InPlaceUpdate" {
        let readings = view.readings(&after.id());
        let old = chart_name(before, &view.written.base, readings.base);
        let new = chart_name(after, &view.written.head, readings.head);
        // What Helm has stored is surer than what an address suggests.
        let [stored_old, stored_new] =
            [before, after].map(|release| newest(release)["chartName"].as_str().map(String::from));
        let has_acted = newest(before) != newest(after);
        let names = stored_old.zip(stored_new).filter(|_| has_acted).or(old.zip(new));
        parts.extend(names.map(|(old, new)| ("chart", old, new)));
    }
    let (part, from, to) = parts.into_iter().find(|(_, old, new)| old != new)?;
    Some(Cause::NewIdentity { part: part.into(), from, to })
}

/// `None` if it is in a file that only the release's source has.
fn chart_name(release: &Object, written: &World, reading: Option<&Reading>) -> Option<String> {
    let (source, spec) = chart_of(release, written);
    let path = if source.is(Kind::HELM_REPOSITORY) {
        spec["chart"].as_str()?
    } else if source.is(Kind::OCI_REPOSITORY) {
        // Helm pushes a chart to the repository that has its name.
        written.get(&source)?.text("/spec/url")
    } else {
        reading?.chart_name.as_deref()?
    };
    path.trim_end_matches('/').rsplit('/').next().map(String::from)
}

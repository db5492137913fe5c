//! Says what a change does, from the record of its rehearsal alone. It does no I/O.
//!
//! Here the commit is under test and Flux is not, so what the head declares is taken from Flux's own inventories.
//! Each difference has to be accounted for. One that is not becomes a doubt, which takes the verdict away.

mod admission;
mod allowances;
mod breaks;
mod chain;
mod changes;
mod combine;
mod contents;
mod controllers;
mod credentials;
mod dangling;
mod decryption;
mod deleted;
mod fetched;
mod findings;
mod fixes;
mod guesses;
mod health;
mod hidden;
mod installation;
mod later_fields;
mod real;
mod releases;
mod rights;
mod sources;
mod stand_ins;
#[cfg(test)]
mod tests;
mod two_owners;
mod unplayed;
mod updates;
mod view;

use std::collections::BTreeSet;

use itertools::Itertools;

use self::findings::Findings;
use self::stand_ins::Bearing;
use self::view::View;
use super::record::{ClusterRecord, Play, Premise, Record};
use crate::model::object::{Kind, ObjectId};
use crate::model::rehearsal::{
    Action, Changed, ClusterResult, Doubt, HarmKind, Note, Order, Rehearsal, Role, StandIn, StandInKind,
};

pub fn verdict(record: &Record) -> Rehearsal {
    let mut rehearsal = Rehearsal {
        base: record.names.base.clone(),
        head: record.names.head.clone(),
        clusters: record.clusters.iter().map(of_cluster).collect(),
        accepted: Vec::new(),
        notes: record.notes.clone(),
    };
    allowances::apply(&record.allowances, &mut rehearsal);
    rehearsal
}

/// Nothing in it is allowed yet.
pub fn of_cluster(record: &ClusterRecord) -> ClusterResult {
    let mut result = ClusterResult {
        cluster: record.cluster.clone(),
        error: record.error.clone().or(record.plays.iter().find_map(|play| play.error.clone())),
        unrehearsed: record.doubts.clone(),
        fetched: record.fetched.clone(),
        notes: record.notes.clone(),
        ..ClusterResult::default()
    };
    let mut finished = record.plays.iter().filter(|play| play.error.is_none());
    let Some(first) = finished.next() else {
        if record.cluster.role == Role::Played {
            result.error.get_or_insert("nothing was played".into());
        }
        return result;
    };
    let view = View::new(record, first);
    let mut findings = findings_of(&view);
    for play in finished {
        let other = View::new(record, play);
        findings = match &play.premise {
            Premise::Base => combine::orders(findings, findings_of(&other)),
            Premise::Past(_) => combine::with_past(findings, &view, findings_of(&other), &other),
            Premise::BaseSettings => combine::with_harms_of(findings, findings_of(&other)),
        };
    }

    result.versions = Some(first.versions.base.clone());
    result.kustomizations = view.live.base.of(Kind::KUSTOMIZATION).count();
    result.asleep = first.asleep.iter().filter(|id| view.live.base.get(id).is_some()).count();
    result.orders =
        [Order::ParentsFirst, Order::ChildrenFirst].into_iter().filter(|order| was_played(*order, record)).collect();
    let stand_ins = stand_ins_of(&view, &findings);
    result.objects = findings.changes.into_values().map(|change| with_fields(change, record)).collect();
    result.objects.sort_by_key(Changed::gravity);
    let doubts = result.unrehearsed.drain(..).chain(findings.unrehearsed);
    let reached_first = doubts.sorted_by_key(|doubt| doubt.trigger.is_none());
    result.unrehearsed = reached_first.unique_by(|doubt| doubt.object.clone()).collect();
    result.dangling = dangling::find(&view);
    result.notes.extend(findings.notes);
    let bearing = Bearing::of(&result, &view);
    result.snapshot = real::summary(&view, findings.facts, &bearing);
    if result.snapshot.is_none() && real::would_help(&result) {
        result.notes.push(Note::SnapshotWouldHelp);
    }
    (result.stand_ins, result.other_stand_ins) = stand_ins.into_iter().partition(|stand_in| bearing.has(stand_in));
    result
}

/// Whether the play finds no harm, and no doubt but for a fetch or a program that it could not have.
pub fn is_plain(record: &ClusterRecord, play: &Play) -> bool {
    if play.error.is_some() {
        return false;
    }
    let findings = findings_of(&View::new(record, play));
    let is_beyond_the_lab = |doubt: &Doubt| {
        matches!(doubt, Doubt::NotCached { .. } | Doubt::FetchFailed { .. } | Doubt::NoHelmController { .. })
    };
    findings.harmed().next().is_none()
        && findings.unrehearsed.iter().all(|unrehearsed| !unrehearsed.blocks() || is_beyond_the_lab(&unrehearsed.doubt))
}

/// The unplayed owners that stand between this play and a verdict.
pub fn worth_playing(record: &ClusterRecord, play: &Play) -> BTreeSet<ObjectId> {
    let view = View::new(record, play);
    let unplayed = unplayed::all(&view);
    let reached = unplayed.keys().filter(|id| unplayed::trigger(id, &view).is_some()).cloned();
    let owners = reached.chain(contents::witnesses(&view, &unplayed)).chain(hidden::witnesses(&view, &unplayed));
    owners.filter(|id| unplayed::lacks_only_files(&unplayed[id])).collect()
}

fn findings_of(view: &View) -> Findings {
    let mut findings = Findings::default();
    let unplayed = unplayed::all(view);
    changes::find(view, &mut findings);
    two_owners::find(view, &mut findings);
    // With Flux down, all else is broken too and need not be listed.
    if !view.is_flux_down {
        breaks::find(view, &unplayed, &mut findings);
        health::find(view, &mut findings);
        admission::find(view, &mut findings);
        decryption::find(view, &mut findings);
    }
    unplayed::report(view, &unplayed, &mut findings);
    hidden::find(view, &mut findings);
    contents::find(view, &unplayed, &mut findings);
    guesses::find(view, &mut findings);
    later_fields::find(view, &mut findings);
    if !view.is_flux_down {
        sources::find(view, &mut findings);
        fetched::find(view, &mut findings);
        releases::find(view, &mut findings);
        credentials::find(view, &mut findings);
        installation::find(view, &mut findings);
        controllers::find(view, &mut findings);
    }
    real::find(view, &unplayed, &mut findings);
    fixes::add(view, &mut findings);
    findings
}

fn was_played(order: Order, record: &ClusterRecord) -> bool {
    record.plays.iter().any(|play| play.order == order && play.error.is_none())
}

fn stand_ins_of(view: &View, findings: &Findings) -> BTreeSet<StandIn> {
    let mut stand_ins = &view.play.ledger.stand_ins | &findings.stand_ins;
    for source in fetched::sources(view) {
        stand_ins.remove(&StandIn::new(StandInKind::UnfetchedSource, source));
    }
    // A replay can show that a volume is older than its class.
    for erased in findings.harmed().filter(|change| change.harm.contains(&HarmKind::DataLoss)) {
        stand_ins.remove(&StandIn::new(StandInKind::KeptVolume, &erased.object));
    }
    stand_ins
}

fn with_fields(change: Changed, record: &ClusterRecord) -> Changed {
    let compared = record.plays.iter().flat_map(|play| &play.fields).find(|(id, _)| *id == change.object);
    match compared {
        Some((_, fields)) if change.action != Action::Delete => Changed { fields: fields.clone(), ..change },
        _ => change,
    }
}

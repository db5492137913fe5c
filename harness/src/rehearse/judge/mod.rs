//! Says what a change does, from the record of its rehearsal alone. It does no I/O.
//!
//! Here the commit is under test and Flux is not, so what the head declares is taken from Flux's own inventories.
//! Each difference has to be accounted for. One that is not becomes a doubt, which takes the verdict away.

mod admission;
mod breaks;
mod chain;
mod changes;
mod combine;
mod contents;
mod controllers;
mod credentials;
mod decryption;
mod deleted;
mod fetched;
mod findings;
mod guesses;
mod health;
mod hidden;
mod installation;
mod releases;
mod rights;
mod sources;
#[cfg(test)]
mod tests;
mod two_owners;
mod unplayed;
mod updates;
mod view;

use std::collections::BTreeSet;

use itertools::Itertools;

use self::findings::Findings;
use self::view::View;
use super::record::{Play, Premise, Record};
use crate::model::object::{Kind, ObjectId};
use crate::model::rehearsal::{Changed, HarmKind, Note, Order, Rehearsal, StandIn, StandInKind};

pub fn verdict(record: &Record) -> Rehearsal {
    let mut rehearsal = Rehearsal {
        base: record.names.base.clone(),
        head: record.names.head.clone(),
        error: record.plays.iter().find_map(|play| play.error.clone()),
        fetched: record.fetched.clone(),
        notes: record.notes.clone(),
        ..Rehearsal::default()
    };
    let mut finished = record.plays.iter().filter(|play| play.error.is_none());
    let Some(first) = finished.next() else {
        rehearsal.error.get_or_insert("nothing was played".into());
        return rehearsal;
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

    rehearsal.versions = first.versions.base.clone();
    rehearsal.kustomizations = view.live.base.of(Kind::KUSTOMIZATION).count();
    rehearsal.orders =
        [Order::ParentsFirst, Order::ChildrenFirst].into_iter().filter(|order| was_played(*order, record)).collect();
    rehearsal.stand_ins = &first.ledger.stand_ins | &findings.stand_ins;
    for source in fetched::sources(&view) {
        rehearsal.stand_ins.remove(&StandIn::new(StandInKind::UnfetchedSource, source));
    }
    // A replay can show that a volume is older than its class.
    for erased in findings.harmed().filter(|change| change.harm.contains(&HarmKind::DataLoss)) {
        rehearsal.stand_ins.remove(&StandIn::new(StandInKind::KeptVolume, &erased.object));
    }
    rehearsal.objects = findings.changes.into_values().sorted_by_key(Changed::gravity).collect();
    let doubts = record.doubts.iter().cloned().chain(findings.unrehearsed);
    let reached_first = doubts.sorted_by_key(|doubt| doubt.trigger.is_none());
    rehearsal.unrehearsed = reached_first.unique_by(|doubt| doubt.object.clone()).collect();
    rehearsal.notes.extend(findings.notes);
    if !record.has_changed_files {
        rehearsal.notes.push(Note::NoFileDiffers);
    } else if rehearsal.objects.is_empty() && !reads_a_changed_file(first) {
        rehearsal.notes.push(Note::NothingReached { entry: record.entry.clone() });
    }
    allow(&mut rehearsal, record);
    rehearsal
}

/// The unplayed owners that stand between this play and a verdict.
pub fn worth_playing(record: &Record, play: &Play) -> BTreeSet<ObjectId> {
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
    if !view.is_flux_down {
        sources::find(view, &mut findings);
        fetched::find(view, &mut findings);
        releases::find(view, &mut findings);
        credentials::find(view, &mut findings);
        installation::find(view, &mut findings);
        controllers::find(view, &mut findings);
    }
    findings
}

fn was_played(order: Order, record: &Record) -> bool {
    record.plays.iter().any(|play| play.order == order && play.error.is_none())
}

fn reads_a_changed_file(play: &Play) -> bool {
    play.readings.both().into_iter().flatten().any(|reading| !reading.changed.is_empty())
}

fn allow(rehearsal: &mut Rehearsal, record: &Record) {
    let is_allowed = |id: &ObjectId| record.allowed.iter().any(|pattern| pattern.matches(id));
    let mut accepted = Vec::new();
    for change in rehearsal.objects.iter_mut().filter(|change| change.fails() && is_allowed(&change.object)) {
        change.allowed = true;
        accepted.push(change.object.clone());
    }
    for doubt in rehearsal.unrehearsed.iter_mut().filter(|doubt| doubt.blocks() && is_allowed(&doubt.object)) {
        doubt.allowed = true;
        accepted.push(doubt.object.clone());
    }
    let unused = record.allowed.iter().filter(|pattern| !accepted.iter().any(|id| pattern.matches(id)));
    rehearsal.notes.extend(unused.map(|pattern| Note::UnusedAllowance { pattern: pattern.to_string() }));
}

//! Picks what a run's picture shows: commits, faults, and the requests, inventories and objects that led to its harm.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::canvas::Canvas;
use crate::flux::{self, Owner};
use crate::judge::narrate;
use crate::model::history::{Actor, CanaryState, Change, ControllerChange, Event, FaultChange, History, Request, Verb};
use crate::model::object::{Object, ObjectId};
use crate::results::RunResult;

const MAX_OBJECTS: usize = 16;

#[derive(Serialize)]
pub struct Timeline {
    #[serde(flatten)]
    canvas: Canvas,
    /// How many objects have no lane.
    omitted: usize,
}

pub fn draw(history: &History, run: &RunResult) -> Timeline {
    let evidence: BTreeSet<_> = run.evidence.iter().map(|line| line.index).collect();
    let mut canvas = Canvas::default();
    canvas.lane("git");
    let owners = || history.changes().filter_map(|(.., object)| Owner::of(object));
    let tracked = owners().flat_map(Owner::inventory).unique().collect_vec();
    let involved = involved(history, &evidence);
    let shown = if involved.iter().all(flux::is_owner) && tracked.len() <= MAX_OBJECTS { &tracked[..] } else { &[] };
    let subjects: BTreeSet<_> = involved.iter().chain(shown).unique().take(MAX_OBJECTS).cloned().collect();
    let omitted = involved.iter().chain(&tracked).unique().count() - subjects.len();
    let is_concerned =
        |it: &Owner| run.evidence.is_empty() || subjects.contains(&it.id()) || !it.inventory().is_disjoint(&subjects);
    let in_evidence = history.changes().filter(|(index, ..)| evidence.contains(index)).filter_map(|it| Owner::of(it.2));
    let owners =
        in_evidence.chain(owners().filter(is_concerned)).map(|it| it.id()).unique().take(MAX_OBJECTS).collect();
    let objects = subjects.iter().map(|id| (id.clone(), Life::default())).collect();
    let overwrote = run.failed.iter().any(|check| check == "no-overwrite");
    let mut artist = Artist { history, evidence, overwrote, canvas, objects, owners, inventories: BTreeMap::new() };
    for (index, event) in history.events() {
        artist.event(index, event);
    }

    let mut canvas = artist.canvas;
    let names: Vec<_> = subjects.iter().map(ObjectId::to_string).collect();
    let rank = |name: &str| match name {
        "checks" => usize::MAX,
        _ => names.iter().position(|it| it == name).map_or(usize::from(name.starts_with("inventory")), |at| at + 2),
    };
    canvas.lanes.sort_by_cached_key(|lane| rank(&lane.name));
    Timeline { canvas, omitted }
}

/// The objects in the evidence, and then those that a fault hit.
fn involved(history: &History, evidence: &BTreeSet<usize>) -> Vec<ObjectId> {
    let in_evidence =
        history.events().filter(|(index, _)| evidence.contains(index)).filter_map(|(_, event)| match event {
            Event::Request(request) => Some(request.object.clone()),
            Event::Object { object, .. } if Owner::of(object).is_none() => Some(object.id()),
            _ => None,
        });
    let faulted = history.requests().filter(|(_, it)| it.fault.is_some()).map(|(_, it)| it.object.clone());
    in_evidence.chain(faulted).unique().collect_vec()
}

#[derive(Default)]
struct Life {
    live: Option<Object>,
    was_tracked: bool,
}

struct Artist<'a> {
    history: &'a History,
    evidence: BTreeSet<usize>,
    overwrote: bool,
    canvas: Canvas,
    objects: BTreeMap<ObjectId, Life>,
    /// Those whose inventory has a lane.
    owners: BTreeSet<ObjectId>,
    /// With the reason of the last result, by owner.
    inventories: BTreeMap<ObjectId, (BTreeSet<ObjectId>, String)>,
}

impl Artist<'_> {
    fn event(&mut self, index: usize, event: &Event) {
        match event {
            // A step that is in no file is the harness's own.
            Event::Step { summary, at } => match (summary.split_whitespace().next(), at) {
                (Some("reconcile"), None) => self.canvas.step("last reconcile".into(), self.tooltip(index)),
                (Some("expect") | None, _) | (_, None) => {}
                (Some(verb), _) => self.canvas.step(verb.into(), self.tooltip(index)),
            },
            Event::Commit { files, .. } => {
                let change = |(path, text): (&String, &Option<_>)| {
                    format!("{}{}", if text.is_some() { '+' } else { '−' }, path.rsplit('/').next().unwrap_or(path))
                };
                self.mark("git", "commit", &files.iter().map(change).collect::<Vec<_>>().join(" "), index);
            }
            Event::Published { tag, .. } => self.mark("git", "commit", &format!("publish {tag}"), index),
            Event::Request(request) => self.request(index, request),
            Event::Object { change, object } => self.object(index, *change, object),
            Event::Command { command, exit, .. } => {
                let exit = exit.map_or("killed".into(), |code| format!("exit {code}"));
                self.mark("commands", "plain", &format!("{exit}: {}", command.join(" ")), index);
            }
            Event::Fault { name, change } => self.fault(index, name, change),
            Event::Controller { controller, change } => match change {
                ControllerChange::Stopped { .. } => self.mark(controller.name(), "fault", "stopped", index),
                ControllerChange::Exited { .. } => self.mark(controller.name(), "harm", "exits", index),
                ControllerChange::Panicked { .. } => self.mark(controller.name(), "harm", "panics", index),
                ControllerChange::Started { version, .. } if !self.canvas.steps.is_empty() => {
                    self.mark(controller.name(), "plain", &format!("starts {version}"), index);
                }
                _ => {}
            },
            Event::Canary { state: CanaryState::Lost, .. } => self.mark("checks", "failed", "data lost", index),
            Event::Checked { id, failure: Some(_), .. } => self.mark("checks", "failed", id, index),
            _ => {}
        }
    }

    fn fault(&mut self, index: usize, name: &str, change: &FaultChange) {
        let (label, bar) = match change {
            FaultChange::Injected { what, .. } => (what.as_str(), Some("faulty")),
            FaultChange::Lifted => ("", None),
            FaultChange::Fired => return,
        };
        let lane = self.canvas.lane(&format!("fault {name}"));
        self.canvas.mark(lane, "fault", label, self.tooltip(index));
        self.canvas.bar(lane, bar);
    }

    fn request(&mut self, index: usize, request: &Request) {
        let is_own_status = flux::is_owner(&request.object) && request.verb != Verb::Delete;
        let is_notable = request.fault.is_some() || (request.verb.writes() && !is_own_status);
        if !is_notable || !self.objects.contains_key(&request.object) {
            return;
        }
        let can_harm = request.fault.is_some() || request.verb == Verb::Delete || self.overwrote;
        let class = match request.actor {
            Actor::Admin => "plain",
            _ if can_harm && self.evidence.contains(&index) => "harm",
            _ if request.fault.is_some() => "fault",
            _ => "request",
        };
        let code = request.code.map_or("unanswered".into(), |code| code.to_string());
        let label = match request.actor {
            Actor::Admin | Actor::Cli => format!("{} by {}", request.verb, request.actor),
            _ if !request.succeeded() => format!("{} refused, {code}", request.verb),
            _ if can_harm => format!("{} {code}", request.verb),
            _ => String::new(),
        };
        self.mark(&request.object.to_string(), class, &label, index);
    }

    fn object(&mut self, index: usize, change: Change, object: &Object) {
        let (id, live) = (object.id(), (change != Change::Deleted).then_some(object));
        if let Some(life) = self.objects.get_mut(&id) {
            life.live = live.cloned();
            if live.is_none() {
                life.was_tracked = false;
                self.mark(&id.to_string(), "gone", "gone", index);
            }
        }
        if self.owners.contains(&id) {
            self.owner(index, id, live.and_then(Owner::of));
        }
        self.redraw_lives(index);
    }

    fn owner(&mut self, index: usize, id: ObjectId, live: Option<Owner>) {
        let (had, last_reason) = self.inventories.remove(&id).unwrap_or_default();
        let has = live.map(Owner::inventory).unwrap_or_default();
        let result = live.and_then(|it| it.object.condition("Ready")).filter(|ready| ready.status != "Unknown");
        let reason = match result {
            Some(ready) => if ready.status == "True" { "Ready" } else { ready.reason }.to_owned(),
            None if live.is_none() => "deleted".into(),
            None => last_reason.clone(),
        };
        let lane = self.canvas.lane(&format!("inventory of {}", id.name));
        if has != had || reason != last_reason {
            let size = if has == had { String::new() } else { format!("{} → {}, ", had.len(), has.len()) };
            let class = if has != had && self.evidence.contains(&index) { "failed" } else { "plain" };
            self.canvas.mark(lane, class, (size + &reason).trim_end_matches(", "), self.tooltip(index));
        }
        self.canvas.bar(lane, live.map(|_| "live"));
        self.inventories.insert(id, (has, reason));
    }

    fn redraw_lives(&mut self, index: usize) {
        let mut dropped = Vec::new();
        for (id, life) in &mut self.objects {
            let is_tracked = self.inventories.values().any(|(inventory, _)| inventory.contains(id));
            life.was_tracked |= is_tracked && life.live.is_some();
            let class = life.live.as_ref().map(|object| match () {
                () if object.is_terminating() => "terminating",
                () if is_tracked => "tracked",
                () if life.was_tracked => "untracked",
                () => "live",
            });
            let lane = self.canvas.lane(&id.to_string());
            if self.canvas.bar(lane, class) && class == Some("untracked") {
                dropped.push(lane);
            }
        }
        for lane in dropped {
            self.canvas.mark(lane, "note", "live, in no inventory", self.tooltip(index));
        }
    }

    fn mark(&mut self, lane: &str, class: &'static str, label: &str, index: usize) {
        let lane = self.canvas.lane(lane);
        self.canvas.mark(lane, class, label, self.tooltip(index));
    }

    fn tooltip(&self, index: usize) -> String {
        let (who, what) = narrate(self.history, index);
        format!("{:.2}s {who}: {what}", self.history.entries[index].at)
    }
}

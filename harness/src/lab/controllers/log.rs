//! Picks out of a controller's log what shows nowhere else: its start, its errors and its panics.

use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::flux;
use crate::lab::proxy::Feeds;
use crate::lab::recording::journal::Journal;
use crate::lab::workspace::service::LogObserver;
use crate::model::history::{ControllerChange, Event};
use crate::model::object::{Kind, ObjectId};
use crate::model::version::Controller;

/// Go's runtime and a wrapper script may print a few lines before the controller's own.
const FOREIGN_LINES: usize = 5;

pub struct LogReader {
    controller: Controller,
    journal: Journal,
    feeds: Arc<Feeds>,
    working: Arc<AtomicBool>,
    last_line: String,
    /// How many lines there have been, until the first that is an entry of the known format.
    unread: Option<usize>,
}

#[derive(Debug, PartialEq, Eq)]
enum Sign {
    Working,
    /// An entry of the known format that says nothing of interest.
    Routine,
    /// JSON, but without the fields that errors and panics are recognised by.
    Unreadable,
    /// With the error. It may still report that its workers start, so its end would pass for a crash of Flux.
    PortTaken(String),
    Change(ControllerChange),
}

impl LogReader {
    pub fn new(controller: Controller, journal: Journal, feeds: Arc<Feeds>, working: Arc<AtomicBool>) -> Self {
        Self { controller, journal, feeds, working, last_line: String::new(), unread: Some(0) }
    }

    /// It ended though nobody stopped it.
    pub fn ended(self, status: String) -> Result<()> {
        let locked_out = self.feeds.is_locked_out(self.controller.into());
        let started = self.working.load(Ordering::SeqCst);
        self.record(ControllerChange::Exited { status: status.clone(), locked_out });
        let last_words = if self.last_line.is_empty() { "it logged nothing" } else { &self.last_line };
        ensure!(started || locked_out, "{} did not start ({status}): {last_words}", self.controller);
        Ok(())
    }

    fn record(&self, change: ControllerChange) {
        self.journal.record(Event::Controller { controller: self.controller, change });
    }
}

impl LogObserver for LogReader {
    fn line(&mut self, line: &str) -> Result<()> {
        line.clone_into(&mut self.last_line);
        let sign = sign(line);
        self.unread = self.unread.filter(|_| sign.is_none()).map(|lines| lines + 1);
        // A program that prints its usage and exits is reported when it ends. One that watches the cluster is running.
        let runs_unread = self.unread > Some(FOREIGN_LINES) && self.feeds.is_watching(self.controller.into());
        match if runs_unread { Some(Sign::Unreadable) } else { sign } {
            Some(Sign::Unreadable) => {
                bail!("{} logs in an unknown format, so its errors and panics would go unseen: {line}", self.controller)
            }
            Some(Sign::Working) => self.working.store(true, Ordering::SeqCst),
            Some(Sign::PortTaken(error)) => bail!("{} cannot listen: {error}", self.controller),
            Some(Sign::Change(change)) => self.record(change),
            Some(Sign::Routine) | None => {}
        }
        Ok(())
    }

    fn exited(self, status: ExitStatus) -> Result<()> {
        self.ended(status.to_string())
    }
}

fn sign(line: &str) -> Option<Sign> {
    if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
        return Some(Sign::Change(ControllerChange::Panicked { message: line.into() }));
    }
    let entry = serde_json::from_str::<Value>(line).ok().filter(Value::is_object)?;
    let field = |name: &str| entry[name].as_str().map(String::from);
    let Some((message, level)) = field("msg").zip(field("level")) else { return Some(Sign::Unreadable) };
    if message.starts_with("Observed a panic") {
        return Some(Sign::Change(ControllerChange::Panicked { message: field("panic").unwrap_or(message) }));
    }
    let starts_workers = message == "Starting workers";
    // Under CancelHealthCheckOnNewRevision an entry has only the kind, in lower case.
    let by_name = || {
        let name = field("controller")?;
        let Kind { kind, group } = flux::reconciled_kinds().find(|kind| kind.kind.eq_ignore_ascii_case(&name))?;
        Some((kind.into(), group.into()))
    };
    let Some((kind, group)) = field("controllerKind").zip(field("controllerGroup")).or_else(by_name) else {
        let port_taken = field("error").filter(|error| error.contains("bind: address already in use"));
        return Some(if starts_workers { Sign::Unreadable } else { port_taken.map_or(Sign::Routine, Sign::PortTaken) });
    };
    if starts_workers && Controller::ALL.iter().any(|it| flux::describe(*it).is_ready_with_workers_for().kind == kind) {
        return Some(Sign::Working);
    }
    let is_failure = level == "error" && message != flux::helm::HARMLESS_ERROR;
    let Some((namespace, name)) = field("namespace").zip(field("name")).filter(|_| is_failure) else {
        return Some(Sign::Routine);
    };
    let object = ObjectId { kind, group, namespace, name };
    Some(Sign::Change(ControllerChange::Erred { object, message: field("error").unwrap_or(message) }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn line(level: &str, message: &str) -> String {
        let Kind { kind, group } = Kind::KUSTOMIZATION;
        let entry = json!({
            "level": level, "msg": message, "controllerKind": kind, "controllerGroup": group, "namespace": "n", "name": "a",
        });
        entry.to_string()
    }

    #[test]
    fn tells_panics_from_errors_that_mention_them() {
        let is_panic = |line: &str| matches!(sign(line), Some(Sign::Change(ControllerChange::Panicked { .. })));
        assert!(is_panic(&line("error", "Observed a panic")));
        assert!(is_panic("panic: runtime error: index out of range"));
        assert!(!is_panic(&line("error", "ConfigMap/app/panic: invalid")));
    }

    #[test]
    fn a_taken_port_counts_only_outside_a_reconcile() {
        let error = "listen tcp 127.0.0.1:1: bind: address already in use";
        let of_setup = json!({"level": "error", "msg": "problem running manager", "error": error});
        assert_eq!(sign(&of_setup.to_string()), Some(Sign::PortTaken(error.into())));
        assert!(matches!(sign(&line("error", error)), Some(Sign::Change(ControllerChange::Erred { .. }))));
    }

    #[test]
    fn an_error_names_its_object() {
        let erred = ControllerChange::Erred { object: Kind::KUSTOMIZATION.id("n", "a"), message: "boom".into() };
        assert_eq!(sign(&line("error", "boom")), Some(Sign::Change(erred)));
        assert_eq!(sign(&line("info", "boom")), Some(Sign::Routine));
        assert_eq!(sign(&line("error", flux::helm::HARMLESS_ERROR)), Some(Sign::Routine));
    }

    #[test]
    fn the_name_of_the_controller_can_stand_for_its_kind() {
        let entry =
            json!({"level": "error", "msg": "boom", "controller": "kustomization", "namespace": "n", "name": "a"});
        assert_eq!(sign(&entry.to_string()), sign(&line("error", "boom")));
    }

    #[rstest::rstest]
    fn a_renamed_field_is_noticed(#[values("msg", "level", "controllerKind", "controllerGroup")] field: &str) {
        assert_eq!(sign(&line("info", "Starting workers").replace(field, "other")), Some(Sign::Unreadable));
    }
}

//! Picks out of a controller's log what shows nowhere else: its start, its errors and its panics.

use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::history::{ControllerChange, Event};
use crate::lab::journal::Journal;
use crate::lab::proxy::Feeds;
use crate::lab::service::Observer;
use crate::object::{Kind, ObjectId};
use crate::version::Controller;

pub struct LogReader {
    controller: Controller,
    journal: Journal,
    feeds: Arc<Feeds>,
    working: Arc<AtomicBool>,
    last_line: String,
}

#[derive(Debug, PartialEq, Eq)]
enum Sign {
    Working,
    /// With the error. It may still report that its workers start, so its end would pass for a crash of Flux.
    PortTaken(String),
    Change(ControllerChange),
}

impl LogReader {
    pub fn new(controller: Controller, journal: Journal, feeds: Arc<Feeds>, working: Arc<AtomicBool>) -> Self {
        Self { controller, journal, feeds, working, last_line: String::new() }
    }

    /// It ended though nobody stopped it.
    pub fn ended(self, status: String) -> Result<()> {
        let locked_out = self.feeds.is_locked_out(self.controller.into());
        let started = self.working.load(Ordering::SeqCst);
        ensure!(started || locked_out, "{} did not start ({status}): {}", self.controller, self.last_line);
        self.record(ControllerChange::Exited { status, locked_out });
        Ok(())
    }

    fn record(&self, change: ControllerChange) {
        self.journal.record(Event::Controller { controller: self.controller, change });
    }
}

impl Observer for LogReader {
    fn line(&mut self, line: &str) -> Result<()> {
        line.clone_into(&mut self.last_line);
        match sign(line) {
            Some(Sign::Working) => self.working.store(true, Ordering::SeqCst),
            Some(Sign::PortTaken(error)) => bail!("{} cannot listen: {error}", self.controller),
            Some(Sign::Change(change)) => self.record(change),
            None => {}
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
    let entry: Value = serde_json::from_str(line).ok()?;
    let field = |name: &str| entry[name].as_str().map(String::from);
    let (message, kind) = (field("msg")?, field("controllerKind"));
    if message.starts_with("Observed a panic") {
        return Some(Sign::Change(ControllerChange::Panicked { message: field("panic").unwrap_or(message) }));
    }
    let Some(kind) = kind else {
        return field("error").filter(|error| error.contains("bind: address already in use")).map(Sign::PortTaken);
    };
    if message == "Starting workers" && [Kind::KUSTOMIZATION.kind, Kind::GIT_REPOSITORY.kind].contains(&kind.as_str()) {
        return Some(Sign::Working);
    }
    let object =
        ObjectId { kind, group: field("controllerGroup")?, namespace: field("namespace")?, name: field("name")? };
    let erred = ControllerChange::Erred { object, message: field("error").unwrap_or(message) };
    (entry["level"] == "error").then_some(Sign::Change(erred))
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
        assert_eq!(sign(&line("info", "boom")), None);
    }
}

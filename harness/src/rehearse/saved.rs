//! The files of a rehearsal in a results folder: what it found, its history, and the logs of its labs.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::cluster::Remains;
use super::judge;
use super::record::Record;
use crate::lab::Lab;
use crate::model::format::Format;
use crate::model::rehearsal::Rehearsal;
use crate::results::{Store, file, refuse_unfinished};

const FINDINGS: &str = "rehearsal.json";
const HISTORY: &str = "history.json";

/// A rehearsal that has played what it could. All of it is redacted.
pub struct Finished {
    pub rehearsal: Rehearsal,
    record: Record,
    /// For each play, the name and the text of each log.
    logs: Vec<Vec<(String, String)>>,
    /// The labs that are still up, each with its label.
    pub kept: Vec<(String, Arc<Lab>)>,
}

#[derive(Serialize, Deserialize)]
struct Findings {
    format: Format,
    rehearsal: Rehearsal,
}

impl Finished {
    pub(super) fn new(rehearsal: Rehearsal, record: Record, remains: Vec<Remains>) -> Self {
        let (logs, kept): (Vec<_>, Vec<_>) = remains.into_iter().map(|left| (left.logs, left.kept)).unzip();
        Self { rehearsal, record, logs: logs.concat(), kept: kept.concat() }
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        for (position, logs) in self.logs.iter().enumerate() {
            let folder = store.root().join(format!("play-{}", position + 1));
            fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
            for (name, log) in logs {
                file::write(&folder.join(name), log.as_bytes())?;
            }
        }
        file::write(&store.root().join(HISTORY), &serde_json::to_vec(&self.record)?)?;
        let findings = Findings { format: Format, rehearsal: self.rehearsal.clone() };
        file::write(&store.root().join(FINDINGS), &serde_json::to_vec(&findings)?)?;
        store.mark_finished()
    }
}

pub fn is_saved_in(folder: &Path) -> bool {
    folder.join(FINDINGS).exists()
}

/// With `rejudge`, what this version makes of the history.
pub fn read_saved(folder: &Path, rejudge: bool) -> Result<Rehearsal> {
    refuse_unfinished(folder)?;
    if rejudge {
        let record: Record = file::read(&folder.join(HISTORY), "the history of a rehearsal")?;
        ensure!(!record.clusters.is_empty(), "the history in {} has no cluster", folder.display());
        return Ok(judge::verdict(&record));
    }
    Ok(file::read::<Findings>(&folder.join(FINDINGS), "a rehearsal")?.rehearsal)
}

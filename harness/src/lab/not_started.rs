//! Keeps the logs of a lab that fails to start, whose folders are gone by the time that is known.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Activity;

/// An open file can still be read after it has been removed.
#[derive(Clone, Default)]
pub struct OpenLogs(Arc<Mutex<BTreeMap<String, File>>>);

#[derive(Debug, thiserror::Error)]
#[error("cannot start the lab")]
pub struct NotStarted {
    /// The name and the text of each. Nothing of the user's has reached the lab yet, so they need no redaction.
    pub logs: Vec<(String, String)>,
}

impl OpenLogs {
    pub fn keep(&self, path: &Path) -> io::Result<()> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.0.lock().insert(name, File::open(path)?);
        Ok(())
    }
}

impl NotStarted {
    pub fn of(activity: &Activity) -> Self {
        let files = std::mem::take(&mut *activity.logs.0.lock());
        Self {
            logs: files.into_iter().filter_map(|(name, file)| Some((name, io::read_to_string(file).ok()?))).collect(),
        }
    }

    /// Empty for any other error.
    pub fn logs_of(error: &anyhow::Error) -> &[(String, String)] {
        error.downcast_ref::<Self>().map_or(&[], |not_started| &not_started.logs)
    }
}

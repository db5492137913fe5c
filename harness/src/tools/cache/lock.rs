//! Locks that hold across processes, and that the kernel frees when their holder dies.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::{io, thread};

use crate::tools::error::{IoContext, Result};

/// Lock files are never removed: a waiter would then lock a file that newcomers no longer see.
pub struct Lock(File);

impl Lock {
    pub fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at(path),
        }
    }

    pub async fn wait_for(path: &Path) -> Result<Self> {
        let file = open(path)?;
        let (sender, receiver) = tokio::sync::oneshot::channel();
        // Tokio joins its blocking threads on exit, so one of those would make Ctrl-C wait for the other install.
        thread::Builder::new().spawn(move || drop(sender.send(file.lock().map(|()| Self(file))))).at(path)?;
        receiver.await.map_err(io::Error::other).flatten().at(path)
    }
}

impl Drop for Lock {
    /// Closing is not enough while a child that is between fork and exec shares the descriptor.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

fn open(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).at(folder)?;
    }
    File::options().create(true).append(true).open(path).at(path)
}

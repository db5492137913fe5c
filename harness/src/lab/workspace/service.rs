//! A long-running child process of a lab, with its log.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, Result};
use rustix::process::Signal;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::lab::Activity;
use crate::tools::process::Tethered;

/// Hears what a service says, and decides what its end means.
pub trait LogObserver: Send + 'static {
    /// An error kills the service, and raises the run's alarm.
    fn line(&mut self, _line: &str) -> Result<()> {
        Ok(())
    }

    /// It ended though nobody stopped it. An error raises the run's alarm.
    fn exited(self, status: ExitStatus) -> Result<()>;
}

/// Killed when dropped.
pub struct Service {
    signals: mpsc::UnboundedSender<Signal>,
    _task: AbortOnDropHandle<()>,
}

impl Service {
    pub fn spawn(
        mut command: Command,
        log: &Path,
        activity: &Activity,
        mut observer: impl LogObserver,
    ) -> Result<Self> {
        let program = Path::new(command.as_std().get_program()).display().to_string();
        let (path, mut log) = (log, open_log(log)?);
        activity.logs.keep(path)?;
        let (reader, writer) = std::io::pipe()?;
        // They are all Go programs that mostly allocate, and collecting less often saves a fifth of their time.
        command.env("GOGC", "400");
        command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
        let mut process = Tethered::spawn(&mut command).with_context(|| format!("cannot start {program}"))?;
        let mut lines = BufReader::new(pipe::Receiver::from_owned_fd(reader.into())?).split(b'\n');

        let (signals, mut requested) = mpsc::unbounded_channel();
        let task = activity.guard(async move {
            let mut stopped = false;
            loop {
                tokio::select! {
                    Some(signal) = requested.recv() => {
                        stopped = true;
                        process.signal(signal)?;
                    }
                    line = lines.next_segment() => {
                        let Some(line) = line? else { break };
                        let line = String::from_utf8_lossy(&line) + "\n";
                        log.write_all(line.as_bytes()).with_context(|| format!("cannot write the log of {program}"))?;
                        observer.line(line.trim_end())?;
                    }
                }
            }
            let status = process.wait().await?;
            if stopped { Ok(()) } else { observer.exited(status) }
        });
        Ok(Self { signals, _task: task })
    }

    pub fn is_running(&self) -> bool {
        !self.signals.is_closed()
    }

    /// Returns once the process has ended and its log is complete.
    pub async fn stop(&self, signal: Signal) {
        if self.signals.send(signal).is_ok() {
            self.signals.closed().await;
        }
    }
}

/// A service that the lab cannot do without.
pub struct Vital {
    pub name: &'static str,
    pub log: PathBuf,
}

impl LogObserver for Vital {
    fn exited(self, status: ExitStatus) -> Result<()> {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let last_words = crate::model::text::tail(&log, 3);
        anyhow::ensure!(!last_words.is_empty(), "{} ended unexpectedly ({status}), and logged nothing", self.name);
        anyhow::bail!("{} ended unexpectedly ({status}). Its last words:\n{last_words}", self.name)
    }
}

pub fn log_path(lab: &Path, name: &str) -> PathBuf {
    lab.join("logs").join(format!("{name}.log"))
}

pub fn open_log(path: &Path) -> Result<File> {
    File::options().create(true).append(true).open(path).context("cannot open a log")
}

/// Empties every log. Their writers append, and so go on at the start.
pub fn clear_logs(lab: &Path) -> std::io::Result<()> {
    fs::read_dir(lab.join("logs"))?.try_for_each(|entry| fs::write(entry?.path(), ""))
}

/// The file name and text of every log in a lab.
pub fn logs(lab: &Path) -> Result<Vec<(String, String)>> {
    let read = |entry: std::io::Result<fs::DirEntry>| {
        let entry = entry?;
        Ok((entry.file_name().to_string_lossy().into_owned(), fs::read_to_string(entry.path())?))
    };
    fs::read_dir(lab.join("logs"))?.map(read).collect()
}

//! Child processes that cannot outlive the harness.

use std::io;
use std::ops::{Deref, DerefMut};
use std::process::{Output, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

/// A process whose whole process group is killed when this is dropped, or when the harness dies.
///
/// The group's leader is a shell that blocks on a pipe from the harness. The kernel closes that
/// pipe however the harness ends, SIGKILL included, and the shell then kills its own group.
pub struct Tethered {
    child: Child,
    _tether: Child,
}

impl Tethered {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let tether = Command::new("/bin/sh")
            .args(["-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let group = pid(&tether).ok_or_else(|| io::Error::other("the shell that ends child processes has exited"))?;
        let child = command.process_group(group.as_raw_pid()).kill_on_drop(true).spawn()?;
        Ok(Self { child, _tether: tether })
    }

    /// Runs `command` to its end, with no input, and collects both of its streams.
    pub async fn output(command: &mut Command) -> io::Result<Output> {
        Self::filter(command, &[]).await
    }

    /// Runs `command` to its end on `input`, and collects both of its streams.
    pub async fn filter(command: &mut Command, input: &[u8]) -> io::Result<Output> {
        let Self { mut child, _tether } =
            Self::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
        let stdin = child.stdin.take();
        // If it stops reading, its exit status says why.
        let feed = async move { stdin?.write_all(input).await.ok() };
        tokio::join!(feed, child.wait_with_output()).1
    }

    /// Sends `signal` to the process, unless it has already been reaped.
    pub fn signal(&self, signal: Signal) -> io::Result<()> {
        pid(&self.child).map_or(Ok(()), |pid| Ok(kill_process(pid, signal)?))
    }
}

fn pid(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.try_into().ok()?)
}

impl Deref for Tethered {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.child
    }
}

impl DerefMut for Tethered {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.child
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

    use super::*;

    #[tokio::test]
    async fn dropping_ends_grandchildren_too() {
        let mut command = Command::new("sh");
        command.args(["-c", "sleep 600 & echo started; wait"]).stdout(Stdio::piped());
        let mut process = Tethered::spawn(&mut command).unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap());
        output.read_line(&mut String::new()).await.unwrap();

        drop(process);

        // The pipe closes only once `sleep`, which inherited it, is dead.
        let closed = tokio::time::timeout(Duration::from_secs(30), output.read_to_end(&mut Vec::new())).await;
        assert!(closed.is_ok());
    }
}

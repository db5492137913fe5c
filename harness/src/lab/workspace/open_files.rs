//! The limit on open files, which the harness and every program of a lab share.

use anyhow::{Context, Result, ensure};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The API server opens a connection to etcd for each kind, and reports no more than a timeout if it cannot.
const NEEDED: u64 = 256;
/// The harness holds the connections of every lab, so its need grows with `--jobs`.
const WANTED: u64 = 65_536;

pub fn raise_limit() -> Result<()> {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let allowed = maximum.unwrap_or(u64::MAX).min(WANTED);
    ensure!(allowed >= NEEDED, "a lab needs {NEEDED} open files, and `ulimit -Hn` allows {allowed}; raise that limit");
    let raised = Rlimit { current: current.map(|current| current.max(allowed)), maximum };
    setrlimit(Resource::Nofile, raised).context("cannot raise the limit on open files")
}

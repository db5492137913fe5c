//! The choice of backend.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Where the cluster runs.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// The control plane and the controllers as child processes. No pods run.
    #[default]
    Embedded,
    /// A kind cluster in Docker, with the controllers in pods.
    Kind,
}

impl Backend {
    pub fn runs_pods(self) -> bool {
        self == Self::Kind
    }

    /// How many labs this machine can run side by side. A run spends about half its time waiting.
    pub fn default_jobs(self) -> usize {
        let cores = std::thread::available_parallelism().map_or(1, Into::into);
        let (for_cores, mebibytes_each) = match self {
            Self::Embedded => (cores * 2, 900),
            Self::Kind => (cores.min(4), 2500),
        };
        available_mebibytes().map_or(for_cores, |available| for_cores.min(available / mebibytes_each)).max(1)
    }
}

/// The machine's free memory, or the limit of this container if that is less.
fn available_mebibytes() -> Option<usize> {
    let read = |path| std::fs::read_to_string(path).ok();
    let kibibytes: usize =
        read("/proc/meminfo")?.split("MemAvailable:").nth(1)?.split_whitespace().next()?.parse().ok()?;
    let limit = read("/sys/fs/cgroup/memory.max").and_then(|bytes| bytes.trim().parse::<usize>().ok());
    Some((kibibytes >> 10).min(limit.unwrap_or(usize::MAX) >> 20))
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Embedded => "embedded",
            Self::Kind => "kind",
        })
    }
}

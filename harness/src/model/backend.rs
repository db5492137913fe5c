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
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Embedded => "embedded",
            Self::Kind => "kind",
        })
    }
}

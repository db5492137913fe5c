//! Why a program could not be provided.

use std::io;
use std::path::{Path, PathBuf};

use semver::Version;

use crate::model::version::{Controller, Spec};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The source answered, and will not give this version. Other versions may still install.
    #[error("{what} cannot be installed: {why}")]
    Unavailable { what: String, why: String },
    #[error("`{command}` failed:\n{output}")]
    Client { command: String, output: String },
    #[error("{0} is needed to install from packages; install it, or pass --install-from releases")]
    NoClient(&'static str),
    #[error("{why}. Name a mirror with --release-mirror, or install {client}, which can do without that host")]
    Unreachable { why: String, client: &'static str },
    #[error("could not download {url}")]
    Download { url: String, source: Box<dyn std::error::Error + Send + Sync> },
    #[error("{url} has the SHA-256 {actual}, but its release says {expected}")]
    Checksum { url: String, expected: String, actual: String },
    /// What a source gave is not what it should be.
    #[error("{what} {problem}")]
    Unusable { what: String, problem: String },
    #[error("{} is not a program: {why}", path.display())]
    NotAProgram { path: PathBuf, why: &'static str },
    #[error(
        "the CRDs of {spec} are unknown; pass --crds {}=PATH, or say which release it stands for, \
         as in ./manager@v1.9.6 or image:NAME:v1.9.6",
        controller.component()
    )]
    UnknownCrds { controller: Controller, spec: Spec },
    #[error("Kubernetes cannot be given as an image; give a release, or a folder that holds kube-apiserver")]
    KubernetesImage,
    #[error("there is no home folder to keep programs in; pass --cache DIR")]
    NoHome,
    #[error("the cache {} is read-only, and has no sound copy of {what}; pass --cache DIR", cache.display())]
    ReadOnlyCache { what: String, cache: PathBuf },
    #[error("could not use {}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

/// What an [`Error::Unavailable`] said.
#[derive(Clone)]
pub struct Refusal {
    pub what: String,
    pub why: String,
}

impl Error {
    pub(super) fn unusable(what: impl ToString, problem: impl Into<String>) -> Self {
        Self::Unusable { what: what.to_string(), problem: problem.into() }
    }

    /// A registry's refusal, with the listed versions nearest to the refused one.
    pub(super) fn refused(name: &str, version: &Version, why: &str, mut listed: Vec<Version>) -> Self {
        const SHOWN: usize = 10;
        listed.retain(|other| other != version && other.pre.is_empty());
        listed.sort();
        listed.dedup();
        let place = listed.partition_point(|other| other < version);
        let first = place.saturating_sub(SHOWN / 2).min(listed.len().saturating_sub(SHOWN));
        let nearest: Vec<_> = listed.iter().skip(first).take(SHOWN).map(|other| format!("v{other}")).collect();
        let others = match nearest.join(", ") {
            nearest if nearest.is_empty() => String::new(),
            nearest => format!("\nNearby versions that it lists, though it may refuse some of them too: {nearest}."),
        };
        Self::Unavailable {
            what: format!("{name} v{version}"),
            why: format!("{why}.{others}\nYou can also give a program by its path, or try --install-from releases."),
        }
    }
}

/// Says which file an I/O error is about.
pub trait IoContext<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io { path: path.as_ref().into(), source })
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(0, ": v1.1.0, v1.2.0,", "v1.10.0.")]
    #[case(15, ": v1.10.0,", "v1.14.0, v1.16.0, v1.17.0, v1.18.0, v1.19.0, v1.20.0.")]
    #[case(99, ": v1.20.0,", "v1.29.0.")]
    fn a_refusal_names_its_neighbours(#[case] minor: u64, #[case] start: &str, #[case] end: &str) {
        let listed = (0..30).rev().map(|minor| Version::new(1, minor, 0)).collect();
        let message = Error::refused("flux", &Version::new(1, minor, 0), "no", listed).to_string();
        assert!(message.contains(start) && message.contains(end), "{message}");
    }
}

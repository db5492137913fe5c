//! Where a component's program comes from.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use semver::Version;
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// A release (`v1.9.6`), a program (`./bin/manager`, `./bin/manager@v1.9.6`) or `image:REF`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr)]
pub enum Spec {
    Release(Version),
    Program { path: PathBuf, stands_for: Option<Version> },
    Image(String),
}

#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    #[error("`{0}` is not a release (v1.9.6), a path (./bin/manager) or image:REF")]
    Unrecognised(String),
    #[error("`image:` needs a reference, such as image:ghcr.io/fluxcd/kustomize-controller:v1.9.6")]
    EmptyImage,
}

/// Reads a full version, with or without its `v`.
pub fn parse_release(text: &str) -> Option<Version> {
    text.strip_prefix('v').unwrap_or(text).parse().ok()
}

impl Spec {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Program { path, .. } => Some(path),
            Self::Release(_) | Self::Image(_) => None,
        }
    }

    /// The version that ranges are matched against. An image has the one in its tag.
    pub fn version(&self) -> Option<Version> {
        match self {
            Self::Release(version) => Some(version.clone()),
            Self::Program { stands_for, .. } => stands_for.clone(),
            Self::Image(reference) => parse_release(reference.split('@').next()?.rsplit_once(':')?.1),
        }
    }
}

impl FromStr for Spec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let text = text.trim();
        if let Some(reference) = text.strip_prefix("image:") {
            return if reference.is_empty() { Err(SpecError::EmptyImage) } else { Ok(Self::Image(reference.into())) };
        }
        if let Some(version) = parse_release(text) {
            return Ok(Self::Release(version));
        }
        if !text.contains('/') {
            return Err(SpecError::Unrecognised(text.into()));
        }
        let versioned = text.rsplit_once('@').and_then(|(path, version)| Some((path, Some(parse_release(version)?))));
        let (path, stands_for) = versioned.unwrap_or((text, None));
        Ok(Self::Program { path: path.into(), stands_for })
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Release(version) => write!(f, "v{version}"),
            Self::Program { path, stands_for: None } => write!(f, "{}", path.display()),
            Self::Program { path, stands_for: Some(version) } => write!(f, "{}@v{version}", path.display()),
            Self::Image(reference) => write!(f, "image:{reference}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("v1.9.6", "v1.9.6", Some("1.9.6"))]
    #[case("1.9.6", "v1.9.6", Some("1.9.6"))]
    #[case("./bin/manager", "./bin/manager", None)]
    #[case("./bin/manager@1.9.6", "./bin/manager@v1.9.6", Some("1.9.6"))]
    #[case("/mod/kc@v1.9.6/manager", "/mod/kc@v1.9.6/manager", None)]
    #[case("image:localhost:5000/kc", "image:localhost:5000/kc", None)]
    #[case("image:r.example/kc:v1.9.6@sha256:ab", "image:r.example/kc:v1.9.6@sha256:ab", Some("1.9.6"))]
    fn reads(#[case] text: &str, #[case] shown: &str, #[case] version: Option<&str>) {
        let spec: Spec = text.parse().unwrap();
        assert_eq!(spec.to_string(), shown);
        assert_eq!(spec.version(), version.and_then(parse_release));
    }

    #[rstest]
    fn refuses(#[values("", "v1.9", "latest", "image:")] text: &str) {
        assert!(text.parse::<Spec>().is_err());
    }
}

//! What tells one cache entry from another.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key {
    pub name: String,
    /// `v1.9.6`, or an image's reference.
    pub version: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Conda,
    Go,
    Release,
    Image,
}

impl Key {
    pub(super) fn folder_name(&self) -> String {
        let Self { name, version, origin } = self;
        match origin {
            Origin::Image => format!("{name}-{:.32}-{origin}", crate::model::text::sha256(version)),
            _ => format!("{name}-{version}-{origin}"),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Conda => "conda",
            Self::Go => "go",
            Self::Release => "release",
            Self::Image => "image",
        })
    }
}

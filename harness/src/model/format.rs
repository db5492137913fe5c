//! The `format` field of every file that users keep.

use serde::{Deserialize, Serialize};

/// The one version that there is of all files but scenarios. Reading any other fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Format;

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(format: u32) -> Result<Self, String> {
        if format == 1 { Ok(Self) } else { Err(format!("this fluxquake reads format 1, not {format}")) }
    }
}

impl From<Format> for u32 {
    fn from(_: Format) -> Self {
        1
    }
}

/// It decides which invariants judge a scenario, so that a new one cannot make an old `known` entry untrue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub enum ScenarioFormat {
    #[default]
    One = 1,
    Two = 2,
}

impl ScenarioFormat {
    pub const NEWEST: Self = Self::Two;
}

impl TryFrom<u32> for ScenarioFormat {
    type Error = String;

    fn try_from(format: u32) -> Result<Self, String> {
        match format {
            1 => Ok(Self::One),
            2 => Ok(Self::Two),
            _ => Err(format!("this fluxquake reads formats 1 and 2, not {format}")),
        }
    }
}

impl From<ScenarioFormat> for u32 {
    fn from(format: ScenarioFormat) -> Self {
        format as Self
    }
}

//! A run that begins on other versions of some controllers, and is handed over to those under test.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Controller, Spec};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Upgrade {
    pub from: BTreeMap<Controller, Spec>,
    /// It picks the steps after which the run is handed over.
    pub seed: u64,
    /// Whether the run is later handed back.
    pub rolls_back: bool,
}

impl Upgrade {
    /// As `--upgrade-from` takes them.
    pub fn origins(&self) -> String {
        self.from.iter().map(|(controller, spec)| format!("{}={spec}", controller.component())).join(",")
    }
}

impl fmt::Display for Upgrade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origins = self.from.iter().map(|(controller, spec)| format!("{} {spec}", controller.component()));
        write!(f, "from {}{}", origins.format(" and "), if self.rolls_back { " and back" } else { "" })
    }
}

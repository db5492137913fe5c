//! A regression that the gate's own file lets through.

use std::collections::BTreeMap;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::RunResult;
use crate::generator::GENERATED;
use crate::model::version::{Component, Range};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    /// `generated` stands for every generated workload, since their names change with the seed.
    pub scenario: String,
    pub check: String,
    /// Limits it to the differences with this text in their detail, or in what the check has found.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    containing: String,
    /// Limits it to these versions of the candidate.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    candidate: BTreeMap<Component, Range>,
    pub reason: Reason,
}

/// Never blank.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Reason(String);

impl Waiver {
    pub fn covers(&self, candidate: &RunResult, check: &str, detail: &str) -> bool {
        let is_within = |(component, range): (&Component, &Range)| candidate.versions.is_within(*component, range);
        let names_it = self.scenario == candidate.scenario || (self.scenario == GENERATED && candidate.is_generated());
        let findings = candidate.findings.iter().filter(|finding| finding.check == check);
        let mut found = findings.flat_map(|finding| finding.details.iter().chain([&finding.summary]));
        let has_text = detail.contains(&self.containing) || found.any(|text| text.contains(&self.containing));
        names_it && self.check == check && has_text && self.candidate.iter().all(is_within)
    }
}

impl TryFrom<String> for Reason {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() { Err("a waiver needs a reason") } else { Ok(Self(text.trim().into())) }
    }
}

impl Deref for Reason {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

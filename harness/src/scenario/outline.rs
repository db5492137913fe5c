//! What the steps so far have named, so that each step can be checked against those before it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use schemars::JsonSchema;
use serde_with::DeserializeFromStr;

use super::{Document, Problem, REGISTRY_ADDRESS, placeholder};
use crate::judge::invariants;
use crate::lab::Extras;
use crate::lab::sources::git::FIRST;
use crate::model::version::Controller;

#[derive(Default)]
pub struct Outline {
    checks: BTreeSet<String>,
    /// These invariants came without a new format, so an older scenario may have a check of the same name.
    unreserved: BTreeSet<String>,
    /// For each check that describes the failure of another, the id of that other. It may come later.
    described: BTreeMap<String, String>,
    faults: BTreeSet<String>,
    in_force: BTreeSet<String>,
    /// The ids of `run` steps.
    pub commands: BTreeSet<String>,
    pub canaries: BTreeSet<String>,
    pub detached: BTreeSet<String>,
    /// The one that commits go to.
    pub repository: String,
    repositories: BTreeSet<String>,
    pub extras: Extras,
    has_helm: bool,
}

impl Outline {
    /// Before its first step.
    pub fn of(document: &Document) -> Self {
        let of_progress = invariants(document.format).filter(|invariant| invariant.is_of_progress);
        Self {
            checks: invariants(document.format).map(|invariant| invariant.id.into()).collect(),
            unreserved: of_progress.map(|invariant| invariant.id.into()).collect(),
            repository: FIRST.into(),
            repositories: [FIRST.into()].into(),
            has_helm: document.needs.helm.is_some(),
            ..Self::default()
        }
    }

    pub fn require_controller(&self, controller: Controller) -> Result<(), Problem> {
        if controller == Controller::Helm && !self.has_helm {
            return Err(Problem::new(format!("{controller} does not run here")).help("add `needs: {helm: \"*\"}`"));
        }
        Ok(())
    }

    pub fn select_repository(&mut self, name: &str) {
        name.clone_into(&mut self.repository);
        self.repositories.insert(name.into());
    }

    /// Each whose address `text` asks for has to have had its `repository` or `publish` step.
    pub fn require_repositories(&self, text: &str) -> Result<(), Problem> {
        if text.contains(REGISTRY_ADDRESS) && !self.extras.registry {
            return Err(Problem::new("there is no registry yet")
                .at(REGISTRY_ADDRESS)
                .help("put a `publish` step first"));
        }
        placeholder::repositories(text).try_for_each(|name| require("repository", name, &self.repositories))
    }

    pub fn add_check(&mut self, id: &str) -> Result<(), Problem> {
        if self.checks.insert(id.into()) || self.unreserved.remove(id) {
            return Ok(());
        }
        Err(Problem::new(format!("the check id `{id}` is already taken"))
            .at(id)
            .help("give each check an id of its own"))
    }

    pub fn describe(&mut self, id: Option<&Id>, described: Option<&Id>) -> Result<(), Problem> {
        let Some(described) = described else { return Ok(()) };
        let id =
            id.ok_or_else(|| Problem::new("only a check can describe another").at("describes").help("add an `id`"))?;
        self.described.insert(id.to_string(), described.to_string());
        Ok(())
    }

    pub fn require_described_checks(&self) -> Result<(), Problem> {
        self.described.values().try_for_each(|id| {
            if self.described.contains_key(id) {
                return Err(Problem::new(format!("`{id}` only describes a bug itself"))
                    .at(id)
                    .help("name a check that says what should hold"));
            }
            self.require_check(id)
        })
    }

    pub fn require_check(&self, id: &str) -> Result<(), Problem> {
        require("check id", id, &self.checks)
    }

    pub fn require_command(&self, id: &str) -> Result<(), Problem> {
        require("`run` id", id, &self.commands)
    }

    pub fn require_canary(&self, holder: &str) -> Result<(), Problem> {
        require("canary", holder, &self.canaries)
    }

    pub fn inject(&mut self, name: &str) -> Result<(), Problem> {
        self.in_force.insert(name.into());
        if self.faults.insert(name.into()) {
            return Ok(());
        }
        Err(Problem::new(format!("the fault name `{name}` is already taken"))
            .at(name)
            .help("give each fault its own name"))
    }

    pub fn lift(&mut self, name: &str) -> Result<(), Problem> {
        if self.in_force.remove(name) {
            Ok(())
        } else if self.faults.contains(name) {
            Err(Problem::new(format!("the fault `{name}` is already lifted")).at(name).help("remove this step"))
        } else {
            require("fault", name, &self.in_force)
        }
    }
}

fn require(what: &str, word: &str, choices: &BTreeSet<String>) -> Result<(), Problem> {
    if choices.contains(word) { Ok(()) } else { Err(Problem::unknown(what, word, choices.iter().map(String::as_str))) }
}

/// The name of a check or a fault.
#[derive(Clone, Debug, PartialEq, Eq, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String", description = "A name of letters, digits and hyphens.")]
pub struct Id(String);

impl FromStr for Id {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c)) {
            return Ok(Self(text.into()));
        }
        Err(format!("`{text}` is not a name: use letters, digits and `-`, as in still-tracked"))
    }
}

impl Deref for Id {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

//! The scenario format: reading it, refusing what cannot run before anything starts, and what each step and fault does.

mod account;
pub mod catalogue;
mod conditions;
pub mod driver;
mod fault;
mod invalid;
pub mod layout;
mod load;
mod outline;
mod placeholder;
pub mod step;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

pub use self::conditions::{Known, Needs};
pub use self::invalid::{Invalid, Problem};
pub use self::load::{from_text, has_only_steps, load};
pub use self::outline::{Id, Outline};
pub use self::placeholder::{REGISTRY_ADDRESS, fill_git_urls, fill_lab_values};
use self::step::Step;
use crate::lab::Extras;
use crate::model::format::ScenarioFormat;
use crate::model::history::Location;
use crate::model::text::Span;
use crate::model::version::Versions;

/// An incident to replay against Flux, and what should hold.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "fluxquake scenario")]
pub struct Document {
    /// With 2, all invariants judge it. With 1, five of them do not.
    #[schemars(with = "u32", extend("enum" = [1, 2]))]
    pub format: ScenarioFormat,
    /// One sentence that says what should hold.
    pub title: String,
    /// Upstream issues and pull requests. `fluxquake run 1664` finds a scenario by these.
    #[serde(default)]
    pub links: Vec<String>,
    /// Free words, for people and reports.
    #[serde(default)]
    pub tags: Vec<String>,
    /// Without these the scenario is skipped.
    #[serde(default)]
    pub needs: Needs,
    /// The checks that are known to fail, and in which versions. All matching entries add up.
    #[serde(default)]
    #[schemars(with = "Vec<Known>")]
    known: Vec<Spanned<Known>>,
    /// What a user of Flux can do against the harm.
    pub defence: Option<String>,
    /// Created before the first step.
    #[serde(default)]
    pub namespaces: Vec<String>,
    /// How long the controllers wait before they retry a reconcile that ended in an error. Flux's own delay if left out.
    pub retry_delay: Option<Span>,
    /// Played in order.
    #[schemars(with = "Vec<Step>", length(min = 1))]
    steps: Vec<Spanned<Step>>,
}

/// A valid scenario, with its shared steps in place.
#[derive(Debug)]
pub struct Scenario {
    pub name: String,
    /// Of its text and that of its shared steps.
    pub digest: String,
    /// What to pass to `fluxquake run` to select it.
    pub selector: String,
    pub document: Document,
    pub steps: Vec<(Location, Step)>,
    pub extras: Extras,
    /// The name of its own file, without the folder.
    file: String,
    /// Of its own file, and then of each shared one in the order of use, with its placeholders filled.
    texts: Vec<String>,
    shared_files: std::collections::BTreeSet<std::path::PathBuf>,
}

impl Scenario {
    /// Its other keys, and its steps with the shared ones in place, as plain data.
    pub fn as_written(&self) -> anyhow::Result<(Map<String, Value>, Vec<Value>)> {
        load::inline(&mut self.texts.iter())
    }

    /// Of its own file.
    pub fn text(&self) -> &str {
        self.texts.first().map_or("", String::as_str)
    }

    pub fn needs_helm(&self) -> bool {
        self.document.needs.helm.is_some()
    }

    pub fn known(&self) -> impl Iterator<Item = &Known> {
        self.document.known.iter().map(|entry| &entry.value)
    }

    /// Each with its place in the scenario's file.
    pub fn known_for<'a>(&'a self, versions: &'a Versions) -> impl Iterator<Item = (Location, &'a Known)> {
        let entries = self.document.known.iter().filter(|entry| entry.value.applies_to(versions));
        entries.map(|entry| (Location { file: self.file.clone(), line: entry.referenced.line() }, &entry.value))
    }

    /// Whether it links the upstream issue `number`, in `repository` if one is given.
    pub fn links_issue(&self, repository: Option<&str>, number: &str) -> bool {
        self.document.links.iter().filter_map(|link| issue(link)).any(|(linked_repository, linked_number)| {
            linked_number == number && repository.is_none_or(|repository| repository == linked_repository)
        })
    }
}

/// The repository and number in a link to an issue or a pull request.
pub fn issue(link: &str) -> Option<(&str, &str)> {
    let mut parts = link.split(['#', '?']).next()?.trim_end_matches('/').rsplit('/');
    let (number, kind, repository) = (parts.next()?, parts.next()?, parts.next()?);
    matches!(kind, "issues" | "pull" | "discussions").then_some((repository, number))
}

pub fn schema() -> schemars::Schema {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Document>()
}

//! Fills `((name))` in shared steps. The syntax is not Flux's, so `${VAR}` passes through untouched.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::lab::sources::git::FIRST;

/// Stands for the host and port of the lab's registry, which is its Helm repository too.
pub const REGISTRY_ADDRESS: &str = "((registry.address))";

/// The optional `$` keeps a shell's `$((n))` out of it.
#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\$?)\(\(([A-Za-z][A-Za-z0-9-]*)\)\)").unwrap());

pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let found = PLACEHOLDER.captures_iter(text).map(|found| found.extract::<2>().1);
    found.filter(|[dollar, _]| dollar.is_empty()).map(|[_, name]| name)
}

/// Text goes in as it is, anything else as JSON. Either way it is one line, so line numbers hold.
pub fn texts(values: &BTreeMap<String, Value>) -> BTreeMap<&str, String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    values.iter().map(|(name, value)| (name.as_str(), text(value))).collect()
}

pub fn fill(text: &str, values: &BTreeMap<&str, String>) -> String {
    let value = |found: &Captures| {
        values.get(&found[2]).filter(|_| found[1].is_empty()).map_or_else(|| found[0].to_owned(), String::clone)
    };
    PLACEHOLDER.replace_all(text, value).into_owned()
}

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static GIT_URL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\(\(git\.url(?:\.([^()\s]+))?\)\)").unwrap());

/// The repositories whose URLs `text` asks for by name.
pub fn repositories(text: &str) -> impl Iterator<Item = &str> {
    GIT_URL.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// Fills `((git.url))` and `((git.url.NAME))`.
pub fn fill_git_urls(text: &str, url: impl Fn(&str) -> String) -> String {
    GIT_URL.replace_all(text, |found: &Captures| url(found.get(1).map_or(FIRST, |name| name.as_str()))).into_owned()
}

/// Fills `((lab.NAME))` and `((served.NAME))`, which are known only once the lab runs.
pub fn fill_lab_values<E>(text: &str, value: impl Fn(&str) -> Result<String, E>) -> Result<String, E> {
    #[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
    static LAB_VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\(\(((?:lab|served)\.[^()\s]+)\)\)").unwrap());

    let mut found = LAB_VALUE.captures_iter(text).map(|found| found.extract());
    found.try_fold(text.to_owned(), |filled, (placeholder, [name])| Ok(filled.replace(placeholder, &value(name)?)))
}

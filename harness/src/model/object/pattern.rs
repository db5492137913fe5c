//! Object names with `*`, as faults and expectations write them.

use std::fmt;
use std::str::FromStr;

use regex::Regex;
use schemars::JsonSchema;
use serde_with::{DeserializeFromStr, SerializeDisplay};

use super::{ObjectId, ObjectName};

/// A name in which `*` stands for any characters within one part. `Kind/*` covers every namespace.
#[derive(Clone, Debug, SerializeDisplay, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String", description = "Kind/namespace/name or Kind/name, where * stands for any characters.")]
pub struct ObjectPattern {
    name: ObjectName,
    regex: Regex,
}

impl ObjectPattern {
    fn new(name: ObjectName) -> Result<Self, regex::Error> {
        let namespace = if name.namespace.is_empty() && name.name == "*" { "*" } else { &name.namespace };
        let parts = [&name.kind, name.group.as_deref().unwrap_or("*"), namespace, &name.name];
        let literals: Vec<_> = parts.join("/").split('*').map(regex::escape).collect();
        Ok(Self { regex: Regex::new(&format!("^{}$", literals.join("[^/]*")))?, name })
    }

    pub fn matches(&self, id: &ObjectId) -> bool {
        self.regex.is_match(&format!("{}/{}/{}/{}", id.kind, id.group, id.namespace, id.name))
    }

    /// An RE2 expression over `Kind/group/namespace/name`, so that the API server can match as we do.
    pub fn regex(&self) -> &str {
        self.regex.as_str()
    }
}

impl PartialEq for ObjectPattern {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl FromStr for ObjectPattern {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        Ok(Self::new(ObjectName::with_wildcards(if text == "*" { "*/*" } else { text })?)?)
    }
}

impl TryFrom<&ObjectId> for ObjectPattern {
    type Error = regex::Error;

    fn try_from(id: &ObjectId) -> Result<Self, regex::Error> {
        let ObjectId { kind, group, namespace, name } = id.clone();
        Self::new(ObjectName { kind, group: Some(group), namespace, name })
    }
}

impl fmt::Display for ObjectPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(f)
    }
}

/// Objects of one kind, where `*` in the namespace or the name stands for any characters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, DeserializeFromStr, JsonSchema)]
#[schemars(
    with = "String",
    description = "Kind/namespace/name or Kind/name, where * in the last two stands for any characters."
)]
pub struct Objects(pub ObjectName);

impl FromStr for Objects {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let name = ObjectName::with_wildcards(text)?;
        let kind = text.split('/').next().unwrap_or_default();
        anyhow::ensure!(!kind.contains('*'), "`{text}` has a `*` in its kind, which only faults accept");
        Ok(Self(name))
    }
}

impl fmt::Display for Objects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("ConfigMap/app/app-1*", "app_app-1a__ConfigMap", true)]
    #[case("ConfigMap/app/app-1*", "app_app-flat__ConfigMap", false)]
    #[case("ConfigMap/app/a.b", "app_axb__ConfigMap", false)]
    #[case("ConfigMap/*", "app_x__ConfigMap", true)]
    #[case("ConfigMap/x", "app_x__ConfigMap", false)]
    #[case("*/app/*", "app_web_apps_Deployment", true)]
    #[case("*/app/*", "_app__Namespace", false)]
    #[case("*", "_app__Namespace", true)]
    #[case("Widget.a.io/app/x", "app_x_b.io_Widget", false)]
    fn matches(#[case] pattern: &str, #[case] id: &str, #[case] expected: bool) {
        let id = ObjectId::from_inventory(id).unwrap();
        assert_eq!(pattern.parse::<ObjectPattern>().unwrap().matches(&id), expected);
    }
}

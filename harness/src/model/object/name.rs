//! An object as a scenario writes it.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde_with::DeserializeFromStr;

use super::ObjectId;

/// `Kind/namespace/name` or `Kind/name`, with `Kind.group` where the kind is ambiguous.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, DeserializeFromStr, JsonSchema)]
#[schemars(
    with = "String",
    description = "Kind/namespace/name or Kind/name, with Kind.group where a kind is ambiguous."
)]
pub struct ObjectName {
    pub kind: String,
    pub group: Option<String>,
    pub namespace: String,
    pub name: String,
}

#[derive(Debug, thiserror::Error)]
#[error("`{text}` is not an object name: {why}. Write Kind/namespace/name or Kind/name")]
pub struct NameError {
    text: String,
    why: &'static str,
}

impl ObjectName {
    /// Reads a name in which `*` may stand for any characters.
    pub(super) fn with_wildcards(text: &str) -> Result<Self, NameError> {
        let refuse = |why| Err(NameError { text: text.into(), why });
        let parts: Vec<_> = text.split('/').collect();
        let (qualified, namespace, name) = match parts[..] {
            _ if parts.contains(&"") => return refuse("a part is empty"),
            [kind, name] => (kind, "", name),
            [kind, namespace, name] => (kind, namespace, name),
            [_] => return refuse("it has no `/`"),
            _ => return refuse("it has more than three parts"),
        };
        let (kind, group) = qualified.split_once('.').map_or((qualified, None), |(kind, group)| (kind, Some(group)));
        let dns = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.*".contains(c);
        if !kind.starts_with(|c: char| c.is_ascii_uppercase() || c == '*') {
            return refuse("a kind starts with a capital, as in ConfigMap");
        }
        if !kind.chars().all(|c| c.is_ascii_alphanumeric() || c == '*') {
            return refuse("a kind has only letters and digits");
        }
        if !namespace.chars().all(dns) || group.is_some_and(|group| group.is_empty() || !group.chars().all(dns)) {
            return refuse("namespaces and groups have only small letters, digits, `-` and `.`");
        }
        if name.contains(|c: char| c.is_whitespace() || c.is_control() || c == '%') {
            return refuse("the name holds a space, a control character or `%`");
        }
        Ok(Self { kind: kind.into(), group: group.map(Into::into), namespace: namespace.into(), name: name.into() })
    }

    pub fn in_group(&self, group: &str) -> ObjectId {
        ObjectId {
            kind: self.kind.clone(),
            group: group.into(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
        }
    }
}

impl FromStr for ObjectName {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        if text.contains('*') {
            return Err(NameError { text: text.into(), why: "only faults and expectations accept `*`" });
        }
        Self::with_wildcards(text)
    }
}

impl fmt::Display for ObjectName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.kind)?;
        if let Some(group) = &self.group {
            write!(f, ".{group}")?;
        }
        if !self.namespace.is_empty() {
            write!(f, "/{}", self.namespace)?;
        }
        write!(f, "/{}", self.name)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    fn prints_what_it_read(
        #[values("ConfigMap/app/x", "Namespace/app", "Widget.example.com/app/x", "ClusterRole/system:a_b")] text: &str,
    ) {
        assert_eq!(text.parse::<ObjectName>().unwrap().to_string(), text);
    }

    #[rstest]
    #[case("ConfigMap", "no `/`")]
    #[case("configmap/app/x", "capital")]
    #[case("ConfigMap//x", "empty")]
    #[case("v1/ConfigMap/app/x", "three parts")]
    #[case("ConfigMap/App/x", "small letters")]
    #[case("ConfigMap/app/x y", "space")]
    #[case("ConfigMap/app/*", "only faults")]
    fn says_what_is_wrong(#[case] text: &str, #[case] why: &str) {
        assert!(text.parse::<ObjectName>().unwrap_err().to_string().contains(why));
    }
}

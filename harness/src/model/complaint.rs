//! The parsers' errors in the words of a user. Their own messages name Rust's types and the parsers' options.

use serde_saphyr::{Error as Saphyr, MessageFormatter, UserMessageFormatter};

/// Why a text could not be read as YAML.
#[derive(Debug, thiserror::Error)]
#[error("{}{}", self.message(), self.place())]
pub struct YamlError(Box<Saphyr>);

impl From<Saphyr> for YamlError {
    fn from(error: Saphyr) -> Self {
        Self(Box::new(error))
    }
}

impl YamlError {
    pub fn cause(&self) -> &Saphyr {
        match self.0.without_snippet() {
            Saphyr::AliasError { error, .. } => error.without_snippet(),
            other => other,
        }
    }

    pub fn line(&self) -> Option<u64> {
        Some(self.0.location()?.line())
    }

    /// Without the place.
    pub fn message(&self) -> String {
        match self.cause() {
            Saphyr::Unexpected { expected: "mapping start", .. } => "expected keys with values".into(),
            Saphyr::Unexpected { expected: "sequence start", .. } => "expected a list, such as [a, b]".into(),
            Saphyr::Unexpected { expected: "string scalar" | "scalar", .. } => "expected a single value".into(),
            Saphyr::InvalidScalar { ty: "u8", .. } => "expected a whole number from 0 to 255".into(),
            Saphyr::InvalidScalar { ty, .. } if ty.starts_with(['u', 'i']) => "expected a whole number".into(),
            Saphyr::InvalidScalar { ty: "f32" | "f64", .. } => "expected a number".into(),
            Saphyr::NullIntoString { .. } => "a value is missing; write '' for an empty one".into(),
            Saphyr::MultipleDocuments { .. } => "it may hold only one document, and `---` begins a second".into(),
            Saphyr::DuplicateMappingKey { key: Some(key), .. } => format!("the key `{key}` is repeated"),
            Saphyr::ExternallyTaggedEnumExpectedScalarOrMapping { .. }
            | Saphyr::ExpectedStringKeyForExternallyTaggedEnum { .. } => {
                "expected a word, or a key with a value".into()
            }
            Saphyr::UnexpectedValueForUnitEnumVariant { .. } => "expected a word without a value".into(),
            Saphyr::ExpectedMappingEndAfterEnumVariantValue { .. } => "expected only one key here".into(),
            _ if self.is_too_large() => format!("it is too complex: {}", super::yaml::LIMITS),
            other => UserMessageFormatter.format_message(other).into(),
        }
    }

    /// Whether the text was refused for its size, its depth or its aliases, and not for its syntax.
    pub fn is_past_limits(&self) -> bool {
        self.is_too_large() || matches!(self.0.without_snippet(), Saphyr::AliasError { .. })
    }

    fn is_too_large(&self) -> bool {
        matches!(
            self.cause(),
            Saphyr::Budget { .. }
                | Saphyr::AliasReplayLimitExceeded { .. }
                | Saphyr::AliasReplayCounterOverflow { .. }
                | Saphyr::AliasExpansionLimitExceeded { .. }
                | Saphyr::AliasReplayStackDepthExceeded { .. }
        )
    }

    fn place(&self) -> String {
        self.0.location().map(|at| format!(" at line {}, column {}", at.line(), at.column())).unwrap_or_default()
    }
}

/// Where a value is of the wrong kind, serde goes on to name the type that it wanted.
pub fn about_json(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let Some((found, _)) = message.split_once(", expected ").filter(|_| message.starts_with("invalid ")) else {
        return message;
    };
    let found = found.split_once(": ").map_or("list", |(_, value)| value);
    let place = format!(" at line {}, column {}", error.line(), error.column());
    format!("unexpected {found}{}", if error.line() > 0 { &place } else { "" })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rstest::rstest;

    use super::*;
    use crate::model::yaml;

    #[derive(Debug, Default, serde::Deserialize)]
    #[serde(default)]
    struct File {
        number: u32,
        texts: BTreeMap<String, String>,
    }

    #[rstest]
    #[case("number:", "expected a whole number at line 1")]
    #[case("number: 1\nnumber: 1", "the key `number` is repeated at line 2")]
    #[case("number: 1\n---\nnumber: 1", "it may hold only one document")]
    #[case("texts: {a: ~}", "a value is missing")]
    #[case("texts: [a]", "expected keys with values")]
    fn yaml_is_refused_in_plain_words(#[case] text: &str, #[case] expected: &str) {
        let said = yaml::parse::<File>(text).unwrap_err().to_string();
        assert!(said.starts_with(expected), "{said}");
    }

    #[rstest]
    #[case("3", "unexpected integer `3` at line 1, column 1")]
    #[case(r#"{"number": -1}"#, "unexpected integer `-1` at line 1, column 13")]
    fn json_is_refused_in_plain_words(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(about_json(&serde_json::from_str::<File>(text).unwrap_err()), expected);
    }
}

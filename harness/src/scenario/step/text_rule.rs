//! What a text has to contain, and what it must not.

use schemars::JsonSchema;
use serde::Deserialize;

/// Pieces of text, matched literally.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextRule {
    /// Each has to occur.
    #[serde(default)]
    has: Vec<String>,
    /// None may occur.
    #[serde(default)]
    lacks: Vec<String>,
}

impl TextRule {
    pub fn is_empty(&self) -> bool {
        self.has.is_empty() && self.lacks.is_empty()
    }

    pub fn forbids(&self, text: &str) -> bool {
        self.lacks.iter().any(|piece| text.contains(piece))
    }

    /// How `text`, which is called `subject`, breaks the rule.
    pub fn complaints(&self, subject: &str, text: &str) -> Vec<String> {
        let missing = self.has.iter().filter(|piece| !text.contains(*piece));
        let unwanted = self.lacks.iter().filter(|piece| text.contains(*piece));
        let missing = missing.map(|piece| format!("{subject} lacks \"{piece}\""));
        missing.chain(unwanted.map(|piece| format!("{subject} has \"{piece}\""))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complains_of_each_missing_and_each_unwanted_piece() {
        let rule = TextRule { has: vec!["a".into(), "b".into()], lacks: vec!["c".into(), "d".into()] };
        assert_eq!(rule.complaints("it", "a c"), ["it lacks \"b\"", "it has \"c\""]);
        assert!(rule.complaints("it", "b a").is_empty());
    }
}

//! Kubernetes' label selectors, such as `tier=web,!canary,zone in (a, b)`.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"(?<absent>!)? *(?<key>[^ ,!=()]+) *(?:(?<is>!=|==?) *(?<value>[^ ,]*)|(?<in>notin|in) *\((?<set>[^)]*)\))?",
    )
    .unwrap()
});

/// `labels` is a JSON object. The empty selector matches all.
pub fn matches(selector: &str, labels: &Value) -> bool {
    REQUIREMENT.captures_iter(selector).all(|requirement| {
        let part = |names: [&str; 2]| names.into_iter().find_map(|name| requirement.name(name)).map(|it| it.as_str());
        let label = labels[&requirement["key"]].as_str();
        match part(["is", "in"]).zip(part(["value", "set"])) {
            Some((operator, values)) => {
                values.split(',').any(|value| Some(value.trim()) == label) != matches!(operator, "!=" | "notin")
            }
            None => label.is_none() == requirement.name("absent").is_some(),
        }
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    #[rstest]
    #[case("", true)]
    #[case("a/tier=web, zone", true)]
    #[case("a/tier==db", false)]
    #[case("canary!=true,!canary", true)]
    #[case("!zone", false)]
    #[case("canary", false)]
    #[case("zone in (a, b),a/tier=web", true)]
    #[case("zone notin (a,b)", false)]
    fn selects_as_kubernetes_does(#[case] selector: &str, #[case] expected: bool) {
        assert_eq!(super::matches(selector, &json!({"a/tier": "web", "zone": "b"})), expected);
    }
}

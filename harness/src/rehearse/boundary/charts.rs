//! Keeps a Helm chart from fetching other charts.

use serde_json::{Map, Value};

use crate::model::yaml;

/// Each of these can say where a dependency is to be fetched from.
pub const DESCRIPTIONS: [&str; 4] = ["Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"];

/// As JSON, so that Flux reads just what was checked here. A dependency that is not in `charts/` is then missing.
pub fn without_remote_dependencies(description: &str) -> String {
    let mut description = yaml::first_leniently(description).unwrap_or_default();
    if let Some(fields) = description.as_object_mut() {
        keep_only_if(fields, "dependencies", Value::is_array);
    }
    let dependencies = description.get_mut("dependencies").and_then(Value::as_array_mut).into_iter().flatten();
    for dependency in dependencies.filter_map(Value::as_object_mut) {
        keep_only_if(dependency, "repository", |url| url.as_str().is_some_and(|url| url.starts_with("file://")));
    }
    description.to_string()
}

/// Go also takes a key in another letter case, and for some letters that includes signs beyond ASCII.
fn keep_only_if(fields: &mut Map<String, Value>, name: &str, is_safe: fn(&Value) -> bool) {
    fields.retain(|key, value| key.is_ascii() && (!key.eq_ignore_ascii_case(name) || (key == name && is_safe(value))));
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("dependencies: [{name: a, repository: 'file://../a'}]", true)]
    #[case("dependencies: [{name: a, repository: 'http://a'}]", false)]
    #[case("Dependencies: [{name: a, repository: 'http://a'}]", false)]
    #[case("dependencies: [{name: a, repo\u{17f}itory: 'http://a'}]", false)]
    #[case("dependencies: [{name: a, repository: 'http://a'", false)]
    fn only_a_local_repository_is_kept(#[case] description: &str, #[case] is_kept: bool) {
        assert_eq!(super::without_remote_dependencies(description).contains("://"), is_kept);
    }
}

//! Keeps the schema of a chart's values from leading Helm to another file or to a URL.

use serde_json::Value;

pub const FILE: &str = "values.schema.json";
const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
/// Helm has these built in, and would fetch any other.
const DRAFTS: [&str; 6] = ["", "draft-04/", "draft-06/", "draft-07/", "draft/2019-09/", "draft/2020-12/"];
/// Under these, a part that allows more can make the whole allow less.
const INVERTING: [&str; 6] = ["not", "oneOf", "if", "maxContains", "unevaluatedProperties", "unevaluatedItems"];
const ANYTHING: &str = "{}";

/// The text that Helm gets, and whether that allows values which the real schema might refuse.
pub fn without_outside_references(text: &str) -> (String, bool) {
    let Ok(mut schema) = serde_json::from_str::<Value>(text) else { return (ANYTHING.into(), true) };
    let (mut is_loosened, mut may_invert) = (false, false);
    let mut unvisited = vec![&mut schema];
    while let Some(value) = unvisited.pop() {
        match value {
            Value::Array(items) => unvisited.extend(items),
            Value::Object(fields) => {
                let count = fields.len();
                fields.retain(|key, field| !field.as_str().is_some_and(|target| leads_outside(key, target)));
                is_loosened |= fields.len() < count;
                may_invert |= INVERTING.iter().any(|key| fields.contains_key(*key));
                unvisited.extend(fields.values_mut());
            }
            _ => {}
        }
    }
    (if is_loosened && may_invert { ANYTHING.into() } else { schema.to_string() }, is_loosened)
}

fn leads_outside(key: &str, target: &str) -> bool {
    if key != "$schema" {
        return REFERENCES.contains(&key) && !target.starts_with('#');
    }
    let address = target.strip_prefix("http://").or(target.strip_prefix("https://")).unwrap_or_default();
    !DRAFTS.iter().any(|draft| address.trim_end_matches('#') == format!("json-schema.org/{draft}schema"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case(r##"{"$schema":"http://json-schema.org/draft-07/schema#","not":{"$ref":"#/a"}}"##, None)]
    #[case(r#"{"properties":{"$ref":{"type":"string"}}}"#, None)]
    #[case(r#"{"items":[{"$ref":"file:///etc/passwd"}],"type":"object"}"#, Some(r#"{"items":[{}],"type":"object"}"#))]
    #[case(r#"{"\u0024dynamicRef":"../a.json"}"#, Some("{}"))]
    #[case(r#"{"$schema":"http://json-schema.org.example/schema"}"#, Some("{}"))]
    #[case(r#"{"not":{"$ref":"https://a.example"},"type":"object"}"#, Some("{}"))]
    #[case(r#"{"$ref":"https://a.example""#, Some("{}"))]
    fn only_what_leads_outside_is_dropped(#[case] schema: &str, #[case] loosened: Option<&str>) {
        assert_eq!(super::without_outside_references(schema), (loosened.unwrap_or(schema).into(), loosened.is_some()));
    }
}

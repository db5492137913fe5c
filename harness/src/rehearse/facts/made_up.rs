//! Values for what is encrypted or not in git. Each depends only on its name, so the base and the head agree.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::model::text::sha256;

/// A made-up value has this in it wherever its form allows.
const MARKER: &str = "stand-in-";

/// A value of the form that the name suggests.
pub fn value_for(name: &str) -> String {
    let digest = sha256(name);
    let word = format!("{MARKER}{digest:.6}");
    let number = u8::from_str_radix(&digest[..2], 16).unwrap_or(0).max(1);
    for part in name.to_uppercase().rsplit(|letter: char| !letter.is_alphanumeric()) {
        return match part {
            // The values of a HelmRelease have to be a map, and its chart's schema may refuse any key.
            "YAML" | "YML" => format!("{{}} # {word}"),
            "CIDR" | "SUBNET" => "192.0.2.0/24".into(),
            "IP" | "IPS" | "ADDR" | "ADDRESS" | "VIP" => format!("198.51.100.{number}"),
            // Kubernetes takes this for a node port too.
            "PORT" => (31_000 + u16::from(number)).to_string(),
            "SIZE" | "CAPACITY" | "MEMORY" => "1Gi".into(),
            "REPLICAS" | "COUNT" | "CPU" | "UID" | "GID" => "1".into(),
            "TZ" | "TIMEZONE" => "Etc/UTC".into(),
            "SCHEDULE" | "CRON" => "0 0 * * *".into(),
            "INTERVAL" | "TIMEOUT" => "61m".into(),
            "DOCKERCONFIGJSON" => "{}".into(),
            "URL" => format!("https://{word}.invalid"),
            "PATH" => format!("/{word}"),
            "DOMAIN" | "HOST" | "HOSTNAME" => format!("{word}.invalid"),
            "NAME" | "CLASS" | "PASSWORD" | "TOKEN" | "KEY" | "USER" => word,
            _ => continue,
        };
    }
    word
}

pub fn is_in(text: &str) -> bool {
    text.contains(MARKER)
}

/// The made-up values in a manifest, each with its key. `values` are all that have been made up.
pub fn fields_in(manifest: &Value, values: &BTreeSet<String>) -> BTreeSet<(String, String)> {
    let mut found = BTreeSet::new();
    let mut unvisited = vec![("", manifest)];
    while let Some((key, value)) = unvisited.pop() {
        match value {
            Value::Array(items) => unvisited.extend(items.iter().map(|item| (key, item))),
            Value::Object(fields) => unvisited.extend(fields.iter().map(|(key, field)| (key.as_str(), field))),
            Value::String(text) if is_in(text) || values.contains(text) => {
                found.insert((key.to_owned(), text.clone()));
            }
            Value::Number(number) if values.contains(&number.to_string()) => {
                found.insert((key.to_owned(), number.to_string()));
            }
            _ => {}
        }
    }
    found
}

/// Gives another form to each made-up text that the API server's objection quotes. Returns whether there was any.
pub fn refit(value: &mut Value, objection: &str) -> bool {
    match value {
        Value::Array(items) => refit_all(items, objection),
        Value::Object(fields) => refit_all(fields.values_mut(), objection),
        Value::String(text) if is_in(text) => {
            let Some((_, reason)) = objection.split_once(&format!("\"{text}\": ")) else { return false };
            let supported = reason.strip_prefix("supported values: \"").and_then(|list| list.split('"').next());
            *text = match (supported, text.strip_prefix('/')) {
                (Some(first), _) => first.into(),
                (None, Some(relative)) => relative.into(),
                (None, None) => format!("/{text}"),
            };
            true
        }
        _ => false,
    }
}

fn refit_all<'v>(values: impl IntoIterator<Item = &'v mut Value>, objection: &str) -> bool {
    let mut has_acted = false;
    for value in values {
        has_acted |= refit(value, objection);
    }
    has_acted
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case("/stand-in-a", r#"path: Invalid value: "/stand-in-a": must be a relative path"#, "stand-in-a")]
    #[case("stand-in-a", r#"path: Invalid value: "stand-in-a": must be an absolute path"#, "/stand-in-a")]
    #[case("stand-in-a", r#"Unsupported value: "stand-in-a": supported values: "SCTP", "TCP""#, "SCTP")]
    #[case::another_field("stand-in-a", r#"name: Invalid value: "Web": must be lower case"#, "stand-in-a")]
    #[case::the_users_own("/data", r#"path: Invalid value: "/data": must be a relative path"#, "/data")]
    fn only_a_refused_made_up_value_gets_another_form(#[case] value: &str, #[case] objection: &str, #[case] new: &str) {
        let mut manifest = json!({"items": [{"path": value}]});
        assert_eq!(refit(&mut manifest, objection), value != new);
        assert_eq!(manifest["items"][0]["path"], new);
    }

    #[test]
    fn a_value_without_the_marker_is_recognised_too() {
        let port = value_for("NODE_PORT");
        let manifest = json!({"ports": [{"port": 80, "nodePort": port.parse::<u16>().unwrap()}]});
        assert_eq!(fields_in(&manifest, &[port.clone()].into()), [("nodePort".into(), port)].into());
    }
}

//! The `target` of a patch or of an ignore rule.

use serde_json::{Value, json};

use super::feature::Feature::{ByAnnotation, ByGroup, ByKind, ByLabel, ByNamespace, ByVersion};
use super::feature::Features;

/// It has one key, so that a controller which overlooks that key selects every object.
#[derive(Clone)]
pub struct Selector {
    key: &'static str,
    /// Empty where the subject has none, as for the group of a ConfigMap. All objects are selected then.
    value: String,
}

impl Selector {
    pub fn of(features: &Features, subject: &Value) -> Self {
        let key = features.choose([
            (ByGroup, "group"),
            (ByVersion, "version"),
            (ByKind, "kind"),
            (ByNamespace, "namespace"),
            (ByLabel, "labelSelector"),
            (ByAnnotation, "annotationSelector"),
        ]);
        let key = key.unwrap_or("name");
        Self { key, value: read(key, subject).into() }
    }

    pub fn matches(&self, object: &Value) -> bool {
        self.value.is_empty() || read(self.key, object) == self.value
    }

    pub fn target(&self) -> Value {
        json!({self.key: match self.value.as_str() {
            "" => ".*".into(),
            value if self.key.ends_with("Selector") => format!("pick={value}"),
            value => regex::escape(value),
        }})
    }
}

fn read<'a>(key: &str, object: &'a Value) -> &'a str {
    let text = |value: &'a Value| value.as_str().unwrap_or_default();
    let api_version = text(&object["apiVersion"]);
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    match key {
        "group" => group,
        "version" => version,
        "kind" => text(&object["kind"]),
        "labelSelector" => text(&object["metadata"]["labels"]["pick"]),
        "annotationSelector" => text(&object["metadata"]["annotations"]["pick"]),
        _ => text(&object["metadata"][key]),
    }
}

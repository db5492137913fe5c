//! The one place that parses YAML, with its limits.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::complaint::YamlError;
use super::object::Object;

/// The largest file that is read, far above any real scenario.
pub const MAX_BYTES: usize = 32 << 20;

pub const MAX_NODES: usize = 2_000_000;

/// What the aliases in a manifest of a repository may expand to.
pub const MAX_ALIASED_NODES: usize = 200_000;

pub const LIMITS: &str = "a file may nest 64 levels deep and have 2 million nodes; its aliases may expand to 1 million";

fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        with_snippet: false,
        // `y`, `no` and `on` are ordinary names.
        strict_booleans: true,
        budget: serde_saphyr::budget! {
            max_depth: 64,
            max_documents: 100_000,
            max_events: 4_000_000,
            max_nodes: MAX_NODES,
            enforce_alias_anchor_ratio: false,
        },
    }
}

/// A file's text, without a byte-order mark and with Unix line ends.
pub fn decode(bytes: Vec<u8>) -> Result<String, String> {
    if bytes.len() > MAX_BYTES {
        return Err(format!("the file is larger than {} MiB", MAX_BYTES >> 20));
    }
    Ok(super::text::decode(&bytes)?.replace("\r\n", "\n"))
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, YamlError> {
    serde_saphyr::from_str_with_options(text, options()).map_err(YamlError::from)
}

/// For the index of a Helm repository, which can have more nodes than any manifest. The caller bounds its size.
pub fn parse_large<T: DeserializeOwned>(text: &str) -> Result<T, YamlError> {
    let mut options = lenient_options();
    options.budget = serde_saphyr::budget! {
        max_depth: 64,
        max_events: 20_000_000,
        max_nodes: 10_000_000,
        enforce_alias_anchor_ratio: false,
    };
    serde_saphyr::from_str_with_options(text, options).map_err(YamlError::from)
}

/// Every document that is not empty.
pub fn documents(text: &str) -> Result<Vec<Value>, YamlError> {
    let all: Vec<Value> = serde_saphyr::from_str_multiple_with_options(text, options())?;
    Ok(all.into_iter().filter(|document| !document.is_null()).collect())
}

/// The first document as Flux's Go libraries read it, where the last of two equal keys wins. Null if there is none.
pub fn first_leniently(text: &str) -> Result<Value, YamlError> {
    Ok(leniently(text)?.into_iter().next().unwrap_or_default())
}

/// Every document that is a mapping, read in the same way.
pub fn objects_leniently(text: &str) -> Result<Vec<Object>, YamlError> {
    Ok(leniently(text)?.into_iter().filter(Value::is_object).flat_map(unlisted).collect())
}

/// The first document as kustomize reads a kustomization.yaml: `yes` is true, and `010` is eight.
pub fn first_as_yaml_1_1(text: &str) -> Result<Value, YamlError> {
    let mut options = lenient_options();
    options.strict_booleans = false;
    options.legacy_octal_numbers = true;
    let documents: Vec<Value> = serde_saphyr::from_str_multiple_with_options(text, options)?;
    Ok(documents.into_iter().next().unwrap_or_default())
}

fn leniently(text: &str) -> Result<Vec<Value>, YamlError> {
    Ok(serde_saphyr::from_str_multiple_with_options(text, lenient_options())?)
}

fn lenient_options() -> serde_saphyr::Options {
    let mut options = options();
    options.duplicate_keys = serde_saphyr::DuplicateKeyPolicy::LastWins;
    options.alias_limits.max_total_replayed_events = MAX_ALIASED_NODES;
    options
}

/// Every document as an object, with the items of a `List` in its place.
pub fn objects(text: &str) -> Result<Vec<Object>, YamlError> {
    Ok(documents(text)?.into_iter().flat_map(unlisted).collect())
}

/// The items of a `List`, or else the document itself. The items of a `PodList` are told that they are Pods.
pub fn unlisted(mut document: Value) -> Vec<Object> {
    let kind = document["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).map(String::from);
    let (Some(kind), Some(Value::Array(items))) = (kind, document.get_mut("items")) else {
        return vec![document.into()];
    };
    let mut items = std::mem::take(items);
    for item in items.iter_mut().filter_map(Value::as_object_mut).filter(|_| !kind.is_empty()) {
        item.entry("kind").or_insert_with(|| kind.as_str().into());
        item.entry("apiVersion").or_insert_with(|| document["apiVersion"].clone());
    }
    items.into_iter().map(Object::from).collect()
}

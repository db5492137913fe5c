//! The one place that reads YAML, with its limits.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::object::Object;

/// The largest file that is read, far above any real scenario.
const MAX_BYTES: usize = 32 << 20;

fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        with_snippet: false,
        // `y`, `no` and `on` are ordinary names.
        strict_booleans: true,
        budget: serde_saphyr::budget! {
            max_depth: 64,
            max_documents: 100_000,
            max_events: 4_000_000,
            max_nodes: 2_000_000,
            enforce_alias_anchor_ratio: false,
        },
    }
}

/// Reads a file, but only just past the limit, so that an endless one is refused too.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file's text, without a byte-order mark and with Unix line ends.
pub fn decode(bytes: Vec<u8>) -> Result<String, String> {
    if bytes.len() > MAX_BYTES {
        return Err(format!("the file is larger than {} MiB", MAX_BYTES >> 20));
    }
    let text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        format!("line {} is not UTF-8; save the file in that encoding", valid.split(|byte| *byte == b'\n').count())
    })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Box<serde_saphyr::Error>> {
    serde_saphyr::from_str_with_options(text, options()).map_err(Box::new)
}

/// Every document that is not empty.
pub fn documents(text: &str) -> Result<Vec<Value>, Box<serde_saphyr::Error>> {
    let all: Vec<Value> = serde_saphyr::from_str_multiple_with_options(text, options())?;
    Ok(all.into_iter().filter(|document| !document.is_null()).collect())
}

/// Every document as an object, with the items of a `List` in its place.
pub fn objects(text: &str) -> Result<Vec<Object>, Box<serde_saphyr::Error>> {
    let unwrapped = documents(text)?.into_iter().flat_map(|mut document| {
        let is_list = document["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
        match document.get_mut("items") {
            Some(Value::Array(items)) if is_list => std::mem::take(items),
            _ => vec![document],
        }
    });
    Ok(unwrapped.map(Object::from).collect())
}

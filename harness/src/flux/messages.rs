//! Flux's messages, for people to read.

use std::sync::LazyLock;

use regex::Regex;

/// Where a controller unpacks a source: in the lab's folder for it, or on kind in its container.
#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static BUILD_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"/[^\s'"]*-controller/tmp/[\w-]+|/tmp/kustomization-\d+"#).unwrap());

/// The message with its paths from the top of the source.
pub fn readable(message: &str) -> String {
    BUILD_FOLDER.replace_all(message, ".").into()
}

//! Reads a stream of watch events as it passes, and parses as few of them as it can.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use crate::flux::Owner;

#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static VERSION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""resourceVersion":"([0-9]+)""#).unwrap());
#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static TERMINATING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""deletionTimestamp":""#).unwrap());

#[derive(Default)]
pub struct Splitter {
    unfinished_line: Vec<u8>,
}

/// Whole lines of JSON.
pub struct Events(Vec<u8>);

impl Splitter {
    pub fn completed_by(&mut self, chunk: &[u8]) -> Events {
        self.unfinished_line.extend_from_slice(chunk);
        let complete = self.unfinished_line.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        Events(self.unfinished_line.drain(..complete).collect())
    }
}

impl Events {
    pub fn newest_version(&self) -> u64 {
        let versions = VERSION.captures_iter(&self.0).filter_map(|found| str::from_utf8(&found[1]).ok()?.parse().ok());
        versions.max().unwrap_or(0)
    }

    pub fn terminating_owners(&self) -> impl Iterator<Item = Value> {
        let lines = self.0.split(|byte| *byte == b'\n').filter(|line| TERMINATING.is_match(line));
        let events = lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok());
        let changed = events.filter(|event| event["type"] == "MODIFIED").map(|mut event| event["object"].take());
        changed.filter(|object| Owner::of(&object.clone().into()).is_some())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_event_counts_once_all_of_it_has_passed() {
        let mut splitter = Splitter::default();
        let chunks = [r#"{"resourceVer"#, r#"sion":"42","#, "\"status\":{}}\n{\"resourceVersion\":\"43\""];
        assert_eq!(chunks.map(|chunk| splitter.completed_by(chunk.as_bytes()).newest_version()), [0, 0, 42]);
    }

    #[test]
    fn only_a_kustomization_that_is_still_there_counts_as_terminating() {
        let object = |kind, timestamp: Option<&str>| json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": kind, "metadata": {"deletionTimestamp": timestamp}});
        let terminating = object("Kustomization", Some("now"));
        let events = [
            ("MODIFIED", object("Kustomization", None)),
            ("MODIFIED", object("GitRepository", Some("now"))),
            ("MODIFIED", terminating.clone()),
            ("DELETED", terminating.clone()),
        ];
        let stream = events.map(|(change, object)| format!("{}\n", json!({"type": change, "object": object}))).concat();
        assert_eq!(Vec::from_iter(Events(stream.into()).terminating_owners()), [terminating]);
    }
}

//! The lines that show how a field changes.

use itertools::Itertools;
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::model::rehearsal::Field;

/// Two values that are together no longer than this share a line with their field.
const SHORT: usize = 100;
const MAX_LINES: usize = 30;
const MAX_WIDTH: usize = 300;

/// A long value gets lines of its own, which begin with `-` and `+`.
pub fn lines(Field { pointer, before, after }: &Field) -> Vec<String> {
    let (path, old, new) = (path_of(pointer), text_of(before), text_of(after));
    if old.len() + new.len() <= SHORT && !old.contains('\n') && !new.contains('\n') {
        let [old, new] = [old, new].map(|text| if text.is_empty() { "(none)".into() } else { text });
        return vec![format!("{path}: {old} -> {new}")];
    }
    let [old, new] = [old, new].map(|text| if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" });
    let diff = TextDiff::from_lines(&old, &new);
    let changed = diff.iter_all_changes().filter(|line| line.tag() != ChangeTag::Equal);
    let mut lines = changed.map(|line| format!("{} {:.MAX_WIDTH$}", line.tag(), line.value().trim_end())).collect_vec();
    if lines.len() > MAX_LINES {
        let more = lines.drain(MAX_LINES..).count();
        lines.push(format!("  and {more} more lines"));
    }
    [vec![format!("{path}:")], lines].concat()
}

fn path_of(pointer: &str) -> String {
    let step = |key: &str| match key.parse::<usize>() {
        Ok(position) => format!("[{position}]"),
        Err(_) => format!(".{}", key.replace("~1", "/").replace("~0", "~")),
    };
    pointer.split('/').skip(1).map(step).join("").trim_start_matches('.').into()
}

fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if !text.is_empty() => text.clone(),
        _ if value.to_string().len() <= SHORT => value.to_string(),
        _ => serde_saphyr::to_string(value).unwrap_or_else(|_| value.to_string()),
    }
}

//! Small helpers for text that people read and write.

use schemars::JsonSchema;
use serde_with::DeserializeFromStr;

/// The candidate that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&typed, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness > 0.78)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Whether `text` is `pattern`, in which `*` stands for any characters.
pub fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let Some(mut unmatched) = text.strip_prefix(start) else { return false };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    for part in middle.split('*') {
        let Some((_, after)) = unmatched.split_once(part) else { return false };
        unmatched = after;
    }
    unmatched.ends_with(end)
}

/// "1 object", "3 objects".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, bytes.as_ref()))
}

/// The last `lines` lines of `text`, which is where a program says why it stopped.
pub fn tail(text: &str, lines: usize) -> String {
    let all: Vec<_> = text.trim_end().lines().collect();
    all[all.len().saturating_sub(lines)..].join("\n")
}

/// The first few items, and how many more there are.
pub fn some_of(items: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 3;
    let first: Vec<_> = items.iter().take(SHOWN).map(AsRef::as_ref).collect();
    let more = if items.len() > SHOWN { format!(" and {} more", items.len() - SHOWN) } else { String::new() };
    first.join(", ") + &more
}

/// Makes control characters visible, so that text from a cluster cannot drive the terminal.
pub fn printable(text: &str) -> String {
    // XML forbids the last two, and the others reverse the text around them.
    let is_unsafe = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
    let escape =
        |c: char| if (c.is_control() && c != '\n') || is_unsafe(c) { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}

/// One word for a POSIX shell.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.into(), Into::into)
}

/// A path as one word that no command takes for a flag.
pub fn path_word(path: &std::path::Path) -> String {
    let path = path.to_string_lossy();
    shell_word(&format!("{}{path}", if path.starts_with('-') { "./" } else { "" }))
}

/// The text of a file in UTF-8, or in the encoding that its byte-order mark names.
pub fn decode(bytes: &[u8]) -> Result<std::borrow::Cow<'_, str>, String> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if !is_malformed {
        return Ok(text);
    }
    let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
    Err(format!("line {line} is not {}; save the file as UTF-8", encoding.name()))
}

/// The same for a file that another program has to judge. What is malformed is replaced.
pub fn decode_lossy(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A length of time, written as `500ms`, `30s` or `2m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, DeserializeFromStr, JsonSchema)]
#[schemars(with = "String", description = "A length of time, such as 500ms, 30s or 2m.")]
pub struct Span(pub std::time::Duration);

impl std::str::FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        humantime::parse_duration(text)
            .map(Self)
            .map_err(|_| format!("`{text}` is not a time such as 500ms, 30s or 2m"))
    }
}

impl std::fmt::Display for Span {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

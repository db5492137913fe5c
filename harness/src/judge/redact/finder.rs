//! Finds secrets in text, in whatever way a program has written them.
//!
//! A value may be escaped several times over, quoted, or folded across lines. All of those leave its letters and
//! digits in order, so it is looked for by those alone, which are called its skeleton here.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;

/// A value this long is taken to be the secret wherever it occurs. A shorter one, such as `app` or `1`, is as
/// likely to be a name or a number, and counts only as a whole word.
pub const DISTINCTIVE: usize = 8;

/// A longer skeleton is looked for in pieces, so that no comparison is long and a part of it is found too.
const PIECE: usize = 256;

/// A larger value is not looked for inside other base64 text, which would take three times its size.
const EMBEDDABLE: usize = 64 << 10;

pub struct Finder {
    /// Values as they are and in their usual escapes, which covers their punctuation too.
    literals: AhoCorasick,
    /// The first bytes of each piece. An automaton of whole pieces would take forty times their size.
    beginnings: AhoCorasick,
    /// The pieces that have each of those beginnings.
    pieces: Vec<BTreeSet<Box<[u8]>>>,
}

impl Finder {
    pub fn new<'a>(secrets: impl Iterator<Item = &'a str>) -> Result<Self, BuildError> {
        let mut literals = BTreeSet::new();
        let mut pieces: BTreeMap<Box<[u8]>, BTreeSet<Box<[u8]>>> = BTreeMap::new();
        let mut add_pieces = |form: &str| {
            let skeleton: Vec<_> = skeleton(form).map(|(_, byte)| byte).collect();
            for start in (0..skeleton.len()).step_by(PIECE).filter(|_| skeleton.len() >= DISTINCTIVE) {
                let piece =
                    &skeleton[start.min(skeleton.len().saturating_sub(PIECE))..skeleton.len().min(start + PIECE)];
                pieces.entry(piece[..DISTINCTIVE].into()).or_default().insert(piece.into());
            }
        };
        for secret in secrets {
            if secret.len() <= PIECE {
                literals.extend(literal_forms(secret).into_iter().filter(|form| !form.trim().is_empty()));
            }
            add_pieces(secret);
            secret.lines().filter(|_| secret.contains('\n')).for_each(&mut add_pieces);
            let alignments = if secret.len() <= EMBEDDABLE { 3 } else { 1 };
            (0..alignments).for_each(|skipped| add_pieces(&base64_within(secret, skipped)));
        }
        let mut builder = AhoCorasick::builder();
        builder.kind(Some(AhoCorasickKind::ContiguousNFA)).dense_depth(1);
        let beginnings = builder.build(pieces.keys())?;
        Ok(Self { literals: builder.build(literals)?, beginnings, pieces: pieces.into_values().collect() })
    }

    /// They come in any order, and may overlap.
    pub fn find(&self, text: &str, with_short: bool) -> Vec<Range<usize>> {
        if text.len() < DISTINCTIVE && !with_short {
            return Vec::new();
        }
        let literals = self.literals.find_overlapping_iter(text).map(|found| found.range());
        let counts = |span: &Range<usize>| span.len() >= DISTINCTIVE || (with_short && is_whole_word(text, span));
        let mut spans: Vec<_> = literals.filter(counts).collect();

        let bones: Vec<_> = skeleton(text).map(|(_, byte)| byte).collect();
        let mut offsets = Vec::new();
        for beginning in self.beginnings.find_overlapping_iter(&bones) {
            let (start, pieces) = (beginning.start(), &self.pieces[beginning.pattern()]);
            let Some(piece) = pieces.iter().rfind(|piece| bones[start..].starts_with(piece)) else { continue };
            if offsets.is_empty() {
                offsets.extend(skeleton(text).map(|(offset, _)| offset));
            }
            let span = offsets[start]..offsets[start + piece.len() - 1] + 1;
            // A value that repeats itself matches at every byte.
            match spans.last_mut().filter(|last| piece.len() == PIECE && last.contains(&span.start)) {
                Some(last) => last.end = last.end.max(span.end),
                None => spans.push(span),
            }
        }
        spans
    }
}

fn literal_forms(secret: &str) -> [String; 7] {
    let json = |text: &str| {
        let quoted = serde_json::Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let as_go_writes_json = json(secret).replace('&', r"\u0026").replace('<', r"\u003c").replace('>', r"\u003e");
    let in_single_quotes = secret.replace('\'', "''");
    let [plain, trimmed] = [secret, secret.trim()].map(String::from);
    [plain, trimmed, json(secret), json(&json(secret)), as_go_writes_json, in_single_quotes, BASE64.encode(secret)]
}

/// The base64 of the secret's whole groups of three bytes, which does not depend on what surrounds it.
fn base64_within(secret: &str, skipped: usize) -> String {
    let bytes = secret.as_bytes().get(skipped..).unwrap_or_default();
    BASE64.encode(&bytes[..bytes.len() / 3 * 3])
}

/// The ASCII letters and digits that are not part of an escape, each with its offset.
fn skeleton(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (bytes, mut next) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        loop {
            let (offset, byte) = (next, *bytes.get(next)?);
            next += 1;
            if byte.is_ascii_alphanumeric() {
                return Some((offset, byte));
            }
            let (letters, digits) = match (byte, bytes.get(next)) {
                (b'\\', Some(b'n' | b'r' | b't')) => (1, 0),
                (b'\\', Some(b'x')) => (1, 2),
                (b'\\', Some(b'u')) => (1, 4),
                (b'\\', Some(b'U')) => (1, 8),
                (b'%', _) => (0, 2),
                _ => continue,
            };
            let code = bytes.get(next + letters..next + letters + digits);
            if code.is_some_and(|code| code.iter().all(u8::is_ascii_hexdigit)) {
                next += letters + digits;
            }
        }
    })
}

fn is_whole_word(text: &str, span: &Range<usize>) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (before, after) = (&text[..span.start], &text[span.end..]);
    (!before.ends_with(is_word) || before.ends_with(r"\n")) && !after.starts_with(is_word)
}

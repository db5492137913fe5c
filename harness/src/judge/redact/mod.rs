//! Keeps tokens and Secret values out of everything that is saved or printed, and leaves the verdict as it is.

mod fields;
mod finder;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use regex::Regex;
use serde_json::Value;

use self::fields::{Field, sorter, walk, walk_mut};
pub use self::finder::DISTINCTIVE;
use self::finder::Finder;
use crate::model::history::{ControllerChange, Event, FaultChange, History};
use crate::model::object::{Kind, Object};
use crate::model::text::sha256;

/// The API server issues JSON Web Tokens, and `eyJ` is how a JSON object begins in base64.
#[expect(clippy::unwrap_used, reason = "the pattern is a literal")]
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"eyJ[A-Za-z0-9_-]+\.eyJ[A-Za-z0-9_-]+\.[A-Za-z0-9_-]+").unwrap());

/// Collects secrets during a run, to replace each with its digest afterwards.
#[derive(Clone, Debug, Default)]
pub struct Redactor {
    secrets: BTreeSet<Arc<str>>,
}

impl Redactor {
    pub fn learn(&mut self, secret: &str) {
        if !self.secrets.contains(secret) {
            self.secrets.insert(secret.into());
        }
    }

    /// For a value that was made up, and so is no secret.
    pub fn forget(&mut self, value: &str) {
        self.secrets.remove(value);
    }

    /// Learns each string and number in `value`.
    pub fn learn_values(&mut self, value: &Value) {
        walk(value, &mut Vec::new(), &mut |_, leaf| self.learn(&text_of(leaf)));
    }

    pub fn learn_object(&mut self, object: &Object) {
        if !object.is(Kind::SECRET) {
            return;
        }
        self.learn_values(&object["stringData"]);
        walk(&object["data"], &mut Vec::new(), &mut |_, leaf| {
            let encoded = text_of(leaf);
            let plain = BASE64.decode(&*encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok());
            self.learn(plain.as_deref().unwrap_or(&encoded));
        });
    }

    /// Learns from any text that may hold tokens or the manifests of Secrets.
    pub fn learn_text(&mut self, text: &str) {
        if text.contains(".eyJ") {
            TOKEN.find_iter(text).for_each(|token| self.learn(token.as_str()));
        }
        if text.contains("Secret") {
            crate::model::yaml::objects(text).unwrap_or_default().iter().for_each(|object| self.learn_object(object));
        }
    }

    /// For this history, and for the logs and messages of the same run.
    pub fn compile(&self, history: &History) -> Result<Redaction, aho_corasick::BuildError> {
        let finder = Finder::new(self.secrets.iter().map(AsRef::as_ref))?;
        let names = identities(history);
        let in_names = names.iter().flat_map(|name| finder.find(name, true).into_iter().map(|span| name[span].into()));
        Ok(Redaction { public: in_names.collect(), finder })
    }
}

pub struct Redaction {
    finder: Finder,
    /// Values that are also names, labels or policies, or parts of them. Those are saved as they are, so hiding
    /// the same word in a sentence would keep nothing secret and would garble the sentence.
    public: HashSet<String>,
}

impl Redaction {
    pub fn text(&self, text: &str) -> String {
        self.replace(text, true).unwrap_or_else(|| text.into())
    }

    pub fn history(&self, history: &History) -> History {
        let mut redacted = history.clone();
        for entry in &mut redacted.entries {
            for object in objects(&mut entry.event) {
                *object = self.object(object);
            }
            for text in free_text(&mut entry.event) {
                if let Some(replaced) = self.replace(text, true) {
                    *text = replaced;
                }
            }
        }
        redacted
    }

    /// Most objects hold no secret, and are then shared and not copied.
    pub fn object(&self, object: &Object) -> Object {
        let (sort, mut replacements, mut leaves) = (sorter(object), HashMap::new(), 0..);
        walk(object, &mut Vec::new(), &mut |path, leaf| {
            let replacement = match sort(path) {
                Field::Identity => None,
                Field::SecretData => Some(digest(&text_of(leaf))),
                field => self.replace(&text_of(leaf), field == Field::FreeText && leaf.is_string()),
            };
            replacements.extend(leaves.next().zip(replacement));
        });
        if replacements.is_empty() {
            return object.clone();
        }
        let (mut redacted, mut leaves) = (Value::clone(object), 0..);
        walk_mut(&mut redacted, &mut |leaf| {
            if let Some(replacement) = leaves.next().and_then(|number| replacements.remove(&number)) {
                *leaf = replacement.into();
            }
        });
        redacted.into()
    }

    /// `None` if there is no secret in it.
    fn replace(&self, text: &str, with_short: bool) -> Option<String> {
        let mut spans = self.finder.find(text, with_short);
        spans.retain(|span| !self.public.contains(&text[span.clone()]));
        spans.sort_by_key(|span| span.start);
        let mut spans = spans.into_iter().peekable();
        spans.peek()?;
        let (mut replaced, mut copied) = (String::new(), 0);
        while let Some(mut span) = spans.next() {
            while let Some(next) = spans.next_if(|next| next.start <= span.end) {
                span.end = span.end.max(next.end);
            }
            replaced.extend([&text[copied..span.start], &digest(&text[span.clone()])]);
            copied = span.end;
        }
        Some(replaced + &text[copied..])
    }
}

fn objects(event: &mut Event) -> Vec<&mut Object> {
    match event {
        Event::Object { object, .. } => vec![object],
        Event::Declaration(declaration) => {
            declaration.objects.iter_mut().flatten().flat_map(|it| &mut it.manifest).collect()
        }
        _ => Vec::new(),
    }
}

/// The words of an event that a user's values can reach.
fn free_text(event: &mut Event) -> Vec<&mut String> {
    match event {
        Event::Step { summary, .. } => vec![summary],
        Event::Request(request) => request.message.iter_mut().collect(),
        Event::Command { command, output, .. } => command.iter_mut().chain([output]).collect(),
        Event::Fault { change: FaultChange::Injected { what, .. }, .. } => vec![what],
        Event::Controller {
            change: ControllerChange::Panicked { message } | ControllerChange::Erred { message, .. },
            ..
        } => vec![message],
        Event::Checked { failure: Some(failure), .. } => {
            failure.details.iter_mut().chain([&mut failure.summary]).collect()
        }
        Event::Declaration(declaration) => declaration.error.iter_mut().collect(),
        Event::Settled
        | Event::Announcements(_)
        | Event::CutShort { .. }
        | Event::Commit { .. }
        | Event::Published { .. }
        | Event::Object { .. }
        | Event::Fault { .. }
        | Event::Controller { .. }
        | Event::Canary { .. }
        | Event::Checked { .. } => Vec::new(),
    }
}

/// Every text in the history that redaction leaves alone because it names something.
fn identities(history: &History) -> HashSet<Cow<'_, str>> {
    let mut names = HashSet::new();
    for (_, event) in history.events() {
        match event {
            Event::Request(request) => drop(names.insert(request.object.to_string().into())),
            Event::Declaration(declaration) => {
                names.extend(declaration.objects.iter().flatten().map(|it| it.id.to_string().into()));
            }
            Event::Object { object, .. } => {
                let sort = sorter(object);
                walk(object, &mut Vec::new(), &mut |path, leaf| {
                    names.extend(leaf.as_str().filter(|_| sort(path) == Field::Identity).map(Cow::from));
                });
            }
            _ => {}
        }
    }
    names
}

fn text_of(leaf: &Value) -> Cow<'_, str> {
    leaf.as_str().map_or_else(|| leaf.to_string().into(), Cow::from)
}

fn digest(secret: &str) -> String {
    format!("sha256:{:.16}", sha256(secret))
}

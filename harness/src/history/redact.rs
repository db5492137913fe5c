//! Keeps tokens and Secret values out of everything that is saved or printed.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use regex::{Captures, Regex, RegexBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::object::{Kind, Object};
use crate::text::sha256;

/// A value this long is taken to be the secret wherever it occurs. A shorter one, such as `app` or
/// `1`, is as likely a name or a number: it is replaced only as a whole word in free text.
const DISTINCTIVE: usize = 8;

/// The fields that hold free text or a user's values, with all that is below them.
const FREE_TEXT: [&str; 11] = [
    "message",
    "output",
    "command",
    "summary",
    "details",
    "data",
    "binaryData",
    "annotations",
    "substitute",
    "args",
    "env",
];

/// The fields that give a saved file its shape, and that no user's value reaches.
const STRUCTURE: [&str; 8] = ["state", "actor", "verb", "change", "controller", "fires", "backend", "outcome"];

/// Collects secrets during a run, to replace each with its digest afterwards.
#[derive(Clone, Debug, Default)]
pub struct Redactor {
    secrets: BTreeSet<String>,
}

impl Redactor {
    /// Remembers `secret` in the forms that it takes in manifests, logs and JSON.
    pub fn learn(&mut self, secret: &str) {
        let quoted = Value::from(secret).to_string();
        let lines = secret.lines().map(str::trim).filter(|line| line.len() >= DISTINCTIVE);
        let forms = [secret, secret.trim(), &quoted[1..quoted.len() - 1], &BASE64.encode(secret)];
        self.secrets.extend(forms.into_iter().chain(lines).filter(|form| !form.trim().is_empty()).map(String::from));
    }

    pub fn learn_object(&mut self, object: &Object) {
        if !object.is(Kind::SECRET) {
            return;
        }
        let values = |field: &str| object[field].as_object().into_iter().flatten().filter_map(|(_, v)| v.as_str());
        values("stringData").for_each(|plain| self.learn(plain));
        for encoded in values("data") {
            match BASE64.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
                Some(plain) => self.learn(&plain),
                None => self.learn(encoded),
            }
        }
    }

    /// Learns from any text that may hold Secret manifests.
    pub fn learn_manifests(&mut self, text: &str) {
        if text.contains("Secret") {
            crate::yaml::objects(text).unwrap_or_default().iter().for_each(|object| self.learn_object(object));
        }
    }

    pub fn compile(&self) -> Result<Redaction, regex::Error> {
        let mut secrets: Vec<_> = self.secrets.iter().collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let pattern = |with_short: bool| {
            let alternatives = secrets.iter().filter_map(|secret| match regex::escape(secret) {
                escaped if secret.len() >= DISTINCTIVE => Some(escaped),
                escaped => with_short.then(|| format!(r"(?-u:\b{{start-half}}){escaped}(?-u:\b{{end-half}})")),
            });
            let never = r"[^\s\S]".to_owned();
            RegexBuilder::new(&alternatives.chain([never]).collect::<Vec<_>>().join("|")).size_limit(1 << 30).build()
        };
        Ok(Redaction { anywhere: pattern(false)?, in_free_text: pattern(true)? })
    }
}

pub struct Redaction {
    anywhere: Regex,
    in_free_text: Regex,
}

impl Redaction {
    pub fn text(&self, text: &str) -> String {
        replace(&self.in_free_text, text)
    }

    /// A copy of `data` with no secret in any of its strings.
    pub fn data<T: Serialize + DeserializeOwned>(&self, data: &T) -> serde_json::Result<T> {
        let mut value = serde_json::to_value(data)?;
        self.scrub(&mut value, &self.anywhere);
        serde_json::from_value(value)
    }

    fn scrub(&self, value: &mut Value, secrets: &Regex) {
        match value {
            Value::String(text) => *text = replace(secrets, text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub(item, secrets)),
            Value::Object(fields) => {
                let is_secret = fields.get("kind").is_some_and(|kind| kind == Kind::SECRET.kind);
                let is_free_text = std::ptr::eq(secrets, &self.in_free_text);
                for (key, field) in fields {
                    match key.as_str() {
                        "data" | "stringData" if is_secret => digest_values(field),
                        key if !is_free_text && field.is_string() && STRUCTURE.contains(&key) => {}
                        key if FREE_TEXT.contains(&key) => self.scrub(field, &self.in_free_text),
                        _ => self.scrub(field, secrets),
                    }
                }
            }
            _ => {}
        }
    }
}

fn digest_values(data: &mut Value) {
    for value in data.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
        *value = digest(value.as_str().unwrap_or_default()).into();
    }
}

fn replace(secrets: &Regex, text: &str) -> String {
    secrets.replace_all(text, |found: &Captures| digest(&found[0])).into_owned()
}

fn digest(secret: &str) -> String {
    format!("sha256:{:.16}", sha256(secret))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn redaction(manifest: &str) -> Redaction {
        let mut redactor = Redactor::default();
        redactor.learn_manifests(manifest);
        redactor.compile().unwrap()
    }

    #[test]
    fn replaces_plain_encoded_and_escaped_forms() {
        let redaction = redaction(r#"{apiVersion: v1, kind: Secret, stringData: {a: 'hunter"2-long'}}"#);
        for form in ["hunter\"2-long", r#"hunter\"2-long"#, &BASE64.encode("hunter\"2-long")] {
            assert_eq!(redaction.text(&format!("x{form}x")), format!("x{}x", digest(form)));
        }
    }

    #[test]
    fn a_short_value_is_hidden_in_messages_but_does_not_rename_objects() {
        let redaction = redaction("{apiVersion: v1, kind: Secret, data: {a: YXBw}}");
        let saved = redaction.data(&json!({"namespace": "app", "message": "bad value app in apps"})).unwrap();
        assert_eq!(saved, json!({"namespace": "app", "message": format!("bad value {} in apps", digest("app"))}));
    }

    #[test]
    fn a_secret_that_was_never_learnt_is_still_saved_as_digests() {
        let saved = redaction("").data(&json!({"kind": "Secret", "data": {"a": "eA=="}})).unwrap();
        assert_eq!(saved["data"]["a"], digest("eA=="));
    }

    #[test]
    fn a_secret_that_spells_a_word_of_the_format_leaves_the_format_whole() {
        let redaction = redaction("{apiVersion: v1, kind: Secret, stringData: {a: kustomize}}");
        assert_eq!(redaction.data(&json!({"actor": "kustomize"})).unwrap(), json!({"actor": "kustomize"}));
    }
}

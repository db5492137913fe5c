//! Puts made-up values in place of those that SOPS has encrypted, so that Flux needs no key and asks no key service.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::flux::kustomize::opts_out_of_decryption;
use crate::model::json::{keyed_texts, texts};
use crate::model::text::sha256;
use crate::model::yaml;
use crate::rehearse::facts::{Answer, Facts};
use crate::rehearse::marks::{self, CIPHERTEXT, CIPHERTEXT_KEY, ENCRYPTED, ENCRYPTED_KEYS};

pub const SIGN: &str = "ENC[AES256_GCM,";
/// The fields in which SOPS names a key of age, PGP, AWS, Google, Azure and Vault.
const KEY_FIELDS: [&str; 6] = ["recipient", "fp", "arn", "resource_id", "vault_url", "key_name"];

/// What was taken out of one file.
#[derive(Clone, Default)]
pub struct Replaced {
    /// By key, all the ciphertexts under it.
    pub ciphertexts: BTreeMap<String, Vec<String>>,
    pub made_up: BTreeSet<String>,
    /// The keys that it is encrypted for.
    pub recipients: BTreeSet<String>,
    /// Two files with the same one are copies of each other.
    pub mac: String,
    /// Each ciphertext with the path of its field, which SOPS ties it to.
    pub places: BTreeSet<(String, String)>,
    /// It has a plain value where SOPS expects an encrypted one, or has lost the metadata of SOPS.
    pub is_damaged: bool,
}

/// `None` if SOPS has not encrypted the file.
pub fn with_stand_in_values(text: &str, facts: &Facts) -> Option<(String, Replaced)> {
    let mut replacer = Replacer { facts, replaced: Replaced::default(), seen: String::new() };
    if text.contains("sops_mac=") {
        return Some((replacer.dotenv(text), replacer.replaced));
    }
    let documents = yaml::objects_leniently(text).ok()?;
    if !documents.iter().any(|document| document["sops"].is_object() || is_bare_ciphertext(document)) {
        return None;
    }
    let plain = documents.iter().map(|document| replacer.document(Value::clone(document))).join("\n---\n");
    Some((plain, replacer.replaced))
}

struct Replacer<'a> {
    facts: &'a Facts,
    replaced: Replaced,
    /// The ciphertexts since the last digest.
    seen: String,
}

impl Replacer<'_> {
    fn dotenv(&mut self, text: &str) -> String {
        let mut plain = String::new();
        for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
            if key.starts_with("sops_") {
                self.note_metadata(key.rsplit("__map_").next().unwrap_or(key), value);
            } else {
                let value = if value.starts_with(SIGN) { self.stand_in(key, key, value) } else { value.into() };
                plain += &format!("{key}={value}\n");
            }
        }
        format!("{plain}{CIPHERTEXT_KEY}={}\n", self.digest())
    }

    fn document(&mut self, mut document: Value) -> String {
        let is_secret = document["kind"] == "Secret";
        keyed_texts(&document["sops"]).into_iter().for_each(|(field, value)| self.note_metadata(field, value));
        let values = encrypted_values(&document);
        let has_plaintext = values
            .iter()
            .flatten()
            .flat_map(|(_, value)| texts(value))
            .any(|text| !text.is_empty() && !text.starts_with(SIGN));
        self.replaced.is_damaged |= has_plaintext || is_bare_ciphertext(&document);
        let keys = values.map(|values| values.into_iter().map(|(key, _)| key).join(","));
        if let Some(fields) = document.as_object_mut() {
            fields.remove("sops");
            for (key, field) in fields {
                self.replace(key, key, field, is_secret && key == "data");
            }
        }
        let digest = self.digest();
        if !document["metadata"].is_object() {
            // A generator puts the whole file into a Secret, which then changes with this comment.
            return format!("{document}\n# {CIPHERTEXT_KEY}={digest}");
        }
        marks::set_annotation(&mut document, CIPHERTEXT, &digest);
        if let Some(keys) = keys {
            marks::set_annotation(&mut document, ENCRYPTED_KEYS, &keys);
        }
        if !opts_out_of_decryption(&document.clone().into()) {
            marks::set_annotation(&mut document, ENCRYPTED, "true");
        }
        document.to_string()
    }

    /// `path` has the keys that lead to the value, of which `key` is the last.
    fn replace(&mut self, path: &str, key: &str, value: &mut Value, is_base64: bool) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.replace(path, key, item, is_base64)),
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.replace(&format!("{path}:{key}"), key, field, is_base64);
                }
            }
            Value::String(ciphertext) if ciphertext.starts_with(SIGN) => {
                let plain = self.stand_in(path, key, ciphertext);
                *value = match ciphertext.rsplit(':').next() {
                    Some("int]" | "float]") => plain.parse::<i64>().unwrap_or(1).into(),
                    Some("bool]") => (plain == "true").into(),
                    _ if is_base64 => BASE64.encode(plain).into(),
                    _ => plain.into(),
                };
            }
            _ => {}
        }
    }

    fn stand_in(&mut self, path: &str, key: &str, ciphertext: &str) -> String {
        self.replaced.places.insert((ciphertext.into(), path.into()));
        self.seen += ciphertext;
        self.replaced.ciphertexts.entry(key.into()).or_default().push(ciphertext.into());
        let answer = self.facts.variable(key);
        if let Answer::Guessed(value) = &answer {
            self.replaced.made_up.insert(value.clone());
        }
        answer.value()
    }

    fn note_metadata(&mut self, field: &str, value: &str) {
        if KEY_FIELDS.contains(&field) {
            self.replaced.recipients.insert(value.into());
        } else if ["mac", "sops_mac"].contains(&field) {
            self.replaced.mac = value.into();
        }
    }

    fn digest(&mut self) -> String {
        format!("sha256-{:.16}", sha256(std::mem::take(&mut self.seen)))
    }
}

/// Those of a Secret, with their keys. `None` unless SOPS encrypts all of them.
fn encrypted_values(secret: &Value) -> Option<Vec<(&String, &Value)>> {
    let encrypted = Regex::new(secret["sops"]["encrypted_regex"].as_str()?).ok()?;
    let fields = ["data", "stringData"];
    let covers_all = fields.iter().all(|field| encrypted.is_match(field) || secret[field].is_null());
    let values = fields.iter().filter_map(|field| secret[field].as_object()).flatten();
    (secret["kind"] == "Secret" && covers_all).then(|| values.collect())
}

fn is_bare_ciphertext(document: &Value) -> bool {
    document["kind"] == "Secret"
        && document["sops"].is_null()
        && texts(document).iter().any(|text| text.starts_with(SIGN))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_secret("{kind: Secret, metadata: {name: a}, stringData: {A: 'CIPHER'}, sops: {mac: MAC}}")]
    #[case::values("{A: 'CIPHER', sops: {mac: MAC}}")]
    #[case::dotenv("A=CIPHER\nsops_mac=MAC")]
    fn the_value_follows_from_the_key_and_the_text_still_shows_a_new_ciphertext(#[case] file: &str) {
        let plain = |cipher: &str, mac: &str| {
            let file = file.replace("CIPHER", &format!("{SIGN}{cipher},type:str]")).replace("MAC", mac);
            with_stand_in_values(&file, &Facts::default()).unwrap().0
        };
        let value = Facts::default().variable("A").value();
        assert!(plain("x", "1").contains(&value) && plain("y", "1").contains(&value));
        assert!(!plain("x", "1").contains("ENC[") && !plain("x", "1").contains("sops"));
        assert_ne!(plain("x", "1"), plain("y", "1"));
        assert_eq!(plain("x", "1"), plain("x", "2"));
    }
}

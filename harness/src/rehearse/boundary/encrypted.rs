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
use crate::rehearse::marks::{self, CIPHERTEXT, ENCRYPTED};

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
    /// SOPS fails on a plain value where it expects an encrypted one.
    pub has_stray_plaintext: bool,
}

/// `None` if SOPS has not encrypted the file.
pub fn with_stand_in_values(text: &str, facts: &Facts) -> Option<(String, Replaced)> {
    let mut replacer = Replacer { facts, replaced: Replaced::default(), seen: String::new() };
    if text.contains("sops_mac=") {
        return Some((replacer.dotenv(text), replacer.replaced));
    }
    let documents = yaml::objects_leniently(text).ok()?;
    if !documents.iter().any(|document| document["sops"].is_object()) {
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
                let value = if value.starts_with(SIGN) { self.stand_in(key, value) } else { value.into() };
                plain += &format!("{key}={value}\n");
            }
        }
        format!("{plain}FLUXQUAKE_CIPHERTEXT={}\n", self.digest())
    }

    fn document(&mut self, mut document: Value) -> String {
        let is_secret = document["kind"] == "Secret";
        keyed_texts(&document["sops"]).into_iter().for_each(|(field, value)| self.note_metadata(field, value));
        self.replaced.has_stray_plaintext |= is_secret && has_stray_plaintext(&document);
        if let Some(fields) = document.as_object_mut() {
            fields.remove("sops");
            for (key, field) in fields {
                self.replace(key, field, is_secret && key == "data");
            }
        }
        let digest = self.digest();
        if !document["metadata"].is_object() {
            // A generator puts the whole file into a Secret, which then changes with this comment.
            return format!("{document}\n# {digest}");
        }
        marks::set_annotation(&mut document, CIPHERTEXT, &digest);
        if !opts_out_of_decryption(&document.clone().into()) {
            marks::set_annotation(&mut document, ENCRYPTED, "true");
        }
        document.to_string()
    }

    fn replace(&mut self, key: &str, value: &mut Value, is_base64: bool) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.replace(key, item, is_base64)),
            Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| self.replace(key, field, is_base64)),
            Value::String(ciphertext) if ciphertext.starts_with(SIGN) => {
                let plain = self.stand_in(key, ciphertext);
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

    fn stand_in(&mut self, key: &str, ciphertext: &str) -> String {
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

fn has_stray_plaintext(secret: &Value) -> bool {
    let Some(Ok(encrypted)) = secret["sops"]["encrypted_regex"].as_str().map(Regex::new) else { return false };
    let fields = ["data", "stringData"].into_iter().filter(|field| encrypted.is_match(field));
    fields.flat_map(|field| texts(&secret[field])).any(|value| !value.is_empty() && !value.starts_with(SIGN))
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

//! Encrypts and decrypts files with the sops program and age keys.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use bech32::{Bech32, Hrp};
use serde_json::json;
use tokio::process::Command;

use crate::flux;
use crate::lab::net::pki::random_bytes;
use crate::lab::workspace::command::{isolated, stdout_from};
use crate::model::object::Object;

const PRIVATE: Hrp = Hrp::parse_unchecked("age-secret-key-");
const PUBLIC: Hrp = Hrp::parse_unchecked("age");
/// In a file with this comment, only the values that follow it are encrypted.
const MARK: &str = "sops:enc";

/// How SOPS reads a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Yaml,
    Json,
    Dotenv,
    Ini,
    Binary,
}

impl FileFormat {
    /// By the extension, as in Flux.
    pub fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "yaml" | "yml" => Some(Self::Yaml),
            "json" | "dockerconfigjson" => Some(Self::Json),
            "env" => Some(Self::Dotenv),
            "ini" => Some(Self::Ini),
            _ => None,
        }
    }

    pub fn is_encrypted(self, content: &[u8]) -> bool {
        String::from_utf8_lossy(content).contains(match self {
            Self::Yaml => "mac: ENC[",
            Self::Json | Self::Binary => r#""mac": "ENC["#,
            Self::Dotenv => "sops_mac=ENC[",
            Self::Ini => "[sops]",
        })
    }
}

/// An age key.
#[derive(Clone)]
pub struct AgeKey {
    private: String,
    public: String,
}

impl AgeKey {
    pub fn parse(private: &str) -> Option<Self> {
        let (_, bytes) = bech32::decode(private).ok().filter(|(prefix, _)| *prefix == PRIVATE)?;
        Self::of(bytes.try_into().ok()?).ok()
    }

    fn of(bytes: [u8; 32]) -> Result<Self> {
        let public = x25519_dalek::x25519(bytes, x25519_dalek::X25519_BASEPOINT_BYTES);
        Ok(Self {
            private: bech32::encode_upper::<Bech32>(PRIVATE, &bytes)?,
            public: bech32::encode_lower::<Bech32>(PUBLIC, &public)?,
        })
    }
}

pub struct Sops {
    /// `None` if the scenario has no encrypted file.
    program: Option<PathBuf>,
    lab: PathBuf,
    first_key: AgeKey,
    second_key: AgeKey,
}

/// One of the lab's two age keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LabKey {
    First,
    Second,
}

impl Sops {
    pub(super) fn new(program: Option<PathBuf>, lab: &Path) -> Result<Self> {
        Ok(Self {
            program,
            lab: lab.into(),
            first_key: AgeKey::of(random_bytes()?)?,
            second_key: AgeKey::of(random_bytes()?)?,
        })
    }

    /// The Secret that gives Flux the lab's keys, up to the `last` that a scenario uses.
    pub fn key_secret(&self, last: LabKey) -> Object {
        let metadata = json!({"name": "sops-age", "namespace": flux::NAMESPACE});
        let mut data = json!({"age.agekey": self.first_key.private});
        if last == LabKey::Second {
            data["second.agekey"] = self.second_key.private.as_str().into();
        }
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}).into()
    }

    /// Of a manifest only the data is encrypted, as Flux's guide has it, so that kustomize can read the rest.
    pub async fn encrypt(&self, text: &str, format: FileFormat, is_manifest: bool, key: LabKey) -> Result<Vec<u8>> {
        let key = if key == LabKey::First { &self.first_key } else { &self.second_key };
        let mut rule = json!({"age": key.public});
        if text.contains(&format!("# {MARK}")) {
            rule["encrypted_comment_regex"] = MARK.into();
        } else if is_manifest {
            rule["encrypted_regex"] = "^(data|stringData)$".into();
        }
        // sops has no flag for comments.
        let config = tempfile::NamedTempFile::new_in(self.lab.join("tmp"))?;
        std::fs::write(&config, json!({"creation_rules": [rule]}).to_string())?;
        let mut command = self.command("encrypt", format, config.path())?;
        stdout_from(command.arg("/dev/stdin"), text.as_bytes()).await
    }

    /// Like Flux it does not check the MAC, which kustomize's changes break.
    pub async fn decrypt(&self, content: &[u8], format: FileFormat, keys: &[AgeKey]) -> Result<Vec<u8>> {
        // With no key that fits, sops would go on to ask any cloud service that the file names.
        let text = String::from_utf8_lossy(content);
        let key = keys.iter().find(|key| text.contains(&key.public)).context("no Secret has had an age key for it")?;
        let mut command = self.command("decrypt", format, Path::new("/dev/null"))?;
        stdout_from(command.env("SOPS_AGE_KEY", &key.private).args(["--ignore-mac", "/dev/stdin"]), content).await
    }

    fn command(&self, action: &str, format: FileFormat, config: &Path) -> Result<Command> {
        let mut command = isolated(&self.lab, self.program.as_ref().context("no `commit` step has an encrypted file")?);
        let format = format!("{format:?}").to_lowercase();
        command.arg("--config").arg(config).args([action, "--input-type", &format, "--output-type", &format]);
        Ok(command)
    }
}

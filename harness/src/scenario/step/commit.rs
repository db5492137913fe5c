//! `commit`: a change to the scenario's repository.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::text_or::TextOr;
use super::{Action, Stage};
use crate::lab::Lab;
use crate::lab::sources::git::Edit;
use crate::lab::sources::sops::{FileFormat, LabKey};
use crate::model::repo_path::RepoPath;
use crate::scenario::{Outline, Problem};

/// Writes each file, or removes it for `null`, and commits. Flux does not see the commit yet. A text may use
/// `((git.url))`.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Commit(BTreeMap<RepoPath, Option<TextOr<Special>>>);

/// A file that is not plain text.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Special {
    /// A symbolic link to this target.
    Symlink(String),
    /// This text, encrypted with SOPS as YAML, JSON, dotenv or INI by the file's extension, or else as a whole. The
    /// key is in the Secret `flux-system/sops-age`.
    Encrypted(String),
    /// This text, encrypted with a second key, which the Secret `flux-system/sops-age` then has as `second.agekey`.
    EncryptedWithSecondKey(String),
}

impl Action for Commit {
    fn summary(&self) -> String {
        format!("commit {}", crate::model::text::some_of(&self.0.keys().map(RepoPath::as_str).collect::<Vec<_>>()))
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        for content in self.0.values() {
            match content {
                Some(TextOr::Text(text)) => {
                    outline.extras.sops |= text.contains("ENC[AES256_GCM");
                    outline.require_repositories(text)?;
                }
                Some(TextOr::Other(Special::Encrypted(text))) => require_key(LabKey::First, text, outline)?,
                Some(TextOr::Other(Special::EncryptedWithSecondKey(text))) => {
                    require_key(LabKey::Second, text, outline)?
                }
                Some(TextOr::Other(Special::Symlink(_))) | None => {}
            }
        }
        let written: BTreeMap<&Path, _> =
            self.0.iter().filter(|(_, new)| new.is_some()).map(|(p, _)| (p.as_ref(), p)).collect();
        match written.keys().find_map(|path| path.ancestors().skip(1).find_map(|folder| written.get(folder))) {
            Some(path) => Err(Problem::new(format!("`{path}` is written both as a file and as a folder")).at(path)),
            None => Ok(()),
        }
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        let lab = stage.lab.clone();
        let mut edits = BTreeMap::new();
        for (path, content) in &self.0 {
            let edit = match content {
                Some(TextOr::Text(text)) => Edit::Write(stage.fill_addresses(text).into()),
                Some(TextOr::Other(Special::Encrypted(text))) => {
                    Edit::Write(encrypt(path, &stage.fill_addresses(text), LabKey::First, &lab).await?)
                }
                Some(TextOr::Other(Special::EncryptedWithSecondKey(text))) => {
                    Edit::Write(encrypt(path, &stage.fill_addresses(text), LabKey::Second, &lab).await?)
                }
                Some(TextOr::Other(Special::Symlink(target))) => Edit::Link(target),
                None => Edit::Remove,
            };
            edits.insert(path.as_str(), edit);
        }
        lab.sources.git.commit(&edits).await
    }
}

fn require_key(key: LabKey, text: &str, outline: &mut Outline) -> Result<(), Problem> {
    outline.extras.sops = true;
    outline.extras.age_key = outline.extras.age_key.max(Some(key));
    outline.require_repositories(text)
}

/// What is encrypted is kept secret like the values of a Secret.
async fn encrypt(path: &RepoPath, text: &str, key: LabKey, lab: &Lab) -> Result<Vec<u8>> {
    let format = FileFormat::of(path.as_str()).unwrap_or(FileFormat::Binary);
    let documents = match format {
        FileFormat::Yaml | FileFormat::Json => crate::model::yaml::documents(text).unwrap_or_default(),
        FileFormat::Dotenv | FileFormat::Ini => {
            text.lines().filter_map(|line| Some(line.split_once('=')?.1.trim().into())).collect()
        }
        FileFormat::Binary => vec![text.into()],
    };
    let is_manifest = documents.iter().any(|it| it["apiVersion"].is_string() && it["kind"].is_string());
    if is_manifest {
        lab.journal().keep_secrets_in(text);
    } else {
        lab.journal().keep_secret_values(&documents.into());
    }
    lab.sources.sops.encrypt(text, format, is_manifest, key).await.with_context(|| format!("cannot encrypt {path}"))
}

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
use crate::lab::sources::sops::FileFormat;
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
    /// This text, encrypted with SOPS as YAML, JSON or dotenv by the file's extension. The key is in the Secret
    /// `flux-system/sops-age`.
    Encrypted(String),
}

impl Action for Commit {
    fn summary(&self) -> String {
        format!("commit {}", crate::model::text::some_of(&self.0.keys().map(RepoPath::as_str).collect::<Vec<_>>()))
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        for (path, content) in &self.0 {
            match content {
                Some(TextOr::Text(text)) => {
                    outline.extras.sops |= text.contains("ENC[AES256_GCM");
                    outline.require_repositories(text)?;
                }
                Some(TextOr::Other(Special::Encrypted(text))) => {
                    (outline.extras.sops, outline.extras.age_key) = (true, true);
                    outline.require_repositories(text)?;
                    format_of(path).map_err(|error| Problem::new(error.to_string()).at(path))?;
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
                    let text = stage.fill_addresses(text);
                    Edit::Write(encrypt(path, &text, &lab).await?)
                }
                Some(TextOr::Other(Special::Symlink(target))) => Edit::Link(target),
                None => Edit::Remove,
            };
            edits.insert(path.as_str(), edit);
        }
        lab.sources.git.commit(&edits).await
    }
}

fn format_of(path: &RepoPath) -> Result<FileFormat> {
    let format = FileFormat::of(path.as_str()).filter(|format| *format != FileFormat::Ini);
    format.with_context(|| format!("`{path}` cannot be encrypted: its name has to end in .yaml, .yml, .json or .env"))
}

/// What is encrypted is kept secret like the values of a Secret.
async fn encrypt(path: &RepoPath, text: &str, lab: &Lab) -> Result<Vec<u8>> {
    let format = format_of(path)?;
    let documents = match format {
        FileFormat::Dotenv => text.lines().filter_map(|line| Some(line.split_once('=')?.1.into())).collect(),
        _ => crate::model::yaml::documents(text).unwrap_or_default(),
    };
    let is_manifest = documents.iter().any(|it| it["apiVersion"].is_string() && it["kind"].is_string());
    if is_manifest {
        lab.journal().keep_secrets_in(text);
    } else {
        lab.journal().keep_secret_values(&documents.into());
    }
    lab.sources.sops.encrypt(text, format, is_manifest).await.with_context(|| format!("cannot encrypt {path}"))
}

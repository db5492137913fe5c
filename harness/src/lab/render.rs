//! Records what git declares, by rendering the commits themselves with the flux CLI.
//!
//! The artifact is never used: it is one of the things under test.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use futures::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::Lab;
use super::command::isolated;
use crate::check::declared::{Render, renders_needed};
use crate::history::{Declaration, Declared, Event};
use crate::list;
use crate::object::{Kind, Object};
use crate::process::Tethered;

const SIDE_BY_SIDE: usize = 4;

/// What one CLI has printed for each recipe. A scenario has the same commit ids in every run.
#[derive(Default)]
pub struct Renders(Mutex<HashMap<String, Arc<OnceCell<Option<String>>>>>);

impl Lab {
    pub async fn record_declarations(&self) -> Result<()> {
        self.activity.wait_for("the flux CLI to render each commit");
        let renders = renders_needed(&self.journal.read().history);
        // Most differ only in fields that do not change what is rendered.
        let recipes: Vec<_> = renders.iter().map(Recipe::of).collect();
        let distinct = list::distinct(&recipes, |recipe| *recipe);
        let builds: Vec<_> = distinct.iter().map(|recipe| self.build(recipe)).collect();
        let built: Vec<_> = futures::stream::iter(builds).buffered(SIDE_BY_SIDE).try_collect().await?;

        for (Render { kustomization, revision, .. }, recipe) in renders.into_iter().zip(&recipes) {
            let objects = distinct.iter().zip(&built).find(|(other, _)| **other == recipe).and_then(|(_, b)| b.clone());
            let (uid, generation) = (kustomization.uid().into(), kustomization.generation());
            self.journal.record(Event::Declaration(Declaration { uid, generation, revision, objects }));
        }
        Ok(())
    }

    /// `None` if the commit does not render.
    async fn build(&self, recipe: &Recipe) -> Result<Option<Vec<Declared>>> {
        let key = json!([recipe.commit, recipe.spec, recipe.ignore]).to_string();
        let rendered = self.programs.renders.0.lock().entry(key).or_default().clone();
        let Some(text) = rendered.get_or_try_init(|| self.render(recipe)).await? else { return Ok(None) };
        self.journal.keep_secrets_in(text);
        let objects = crate::yaml::objects(text).context("cannot read what the flux CLI rendered")?;
        Ok(Some(objects.iter().map(|object| self.declared(object)).collect()))
    }

    async fn render(&self, recipe: &Recipe) -> Result<Option<String>> {
        let checkout = self.export(&recipe.commit).await.with_context(|| format!("cannot render {}", recipe.commit))?;
        // The CLI would overlook a `.sourceignore` above the path.
        self.git.remove_ignored(checkout.path(), &recipe.ignore).await?;
        let file = tempfile::Builder::new().suffix(".yaml").tempfile_in(self.path().join("tmp"))?;
        let manifest = json!({
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
            "kind": "Kustomization",
            "metadata": {"name": "render", "namespace": crate::object::flux::NAMESPACE},
            "spec": recipe.spec,
        });
        std::fs::write(&file, manifest.to_string())?;

        let path = recipe.spec["path"].as_str().unwrap_or_default().trim_start_matches('/');
        let mut command = isolated(self.path(), &self.programs.flux);
        command.current_dir(&checkout).args([
            "build",
            "kustomization",
            "render",
            "--dry-run",
            "--path",
            &format!("./{path}"),
        ]);
        command.arg("--kustomization-file").arg(file.path());
        let output = Tethered::output(&mut command).await.context("cannot run the flux CLI")?;
        anyhow::ensure!(output.status.code().is_some(), "the flux CLI was killed while rendering ({})", output.status);
        let is_full = String::from_utf8_lossy(&output.stderr).contains("no space left on device");
        anyhow::ensure!(!is_full, "the flux CLI has no space left on the disk");
        Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into()))
    }

    /// The files of a commit, or those that were meant to be published under a digest, in a new folder.
    async fn export(&self, revision: &str) -> Result<tempfile::TempDir> {
        let archive = match self.registry.get().and_then(|registry| registry.published(revision)) {
            Some(archive) => archive,
            None => self.git.archive(revision).await?,
        };
        let folder = tempfile::tempdir_in(self.path().join("tmp"))?;
        tar::Archive::new(&archive[..]).unpack(folder.path())?;
        Ok(folder)
    }

    fn declared(&self, object: &Object) -> Declared {
        let mut id = object.id();
        // kustomize gives `targetNamespace` to every kind that it does not know to be cluster-wide.
        if self.backstage.discovery().is_namespaced(&id.kind, &id.group) == Some(false) {
            id.namespace.clear();
        }
        Declared { id, excluded: object.exclusion().is_some() }
    }
}

/// All that decides what a render gives.
#[derive(PartialEq, Eq, Hash)]
struct Recipe {
    commit: String,
    spec: Value,
    ignore: Vec<String>,
}

impl Recipe {
    fn of(render: &Render) -> Self {
        let mut spec = render.kustomization["spec"].clone();
        if let Some(fields) = spec.as_object_mut() {
            for irrelevant in ["suspend", "force", "wait", "deletionPolicy", "healthChecks", "timeout", "dependsOn"] {
                fields.remove(irrelevant);
            }
            fields.insert("prune".into(), true.into());
        }
        // A dry run skips `substituteFrom`. Inline values win over those, and later references over earlier ones.
        for input in render.inputs.iter().rev() {
            for (name, value) in input["data"].as_object().into_iter().flatten() {
                let variable = &mut spec["postBuild"]["substitute"][name];
                if variable.is_null() {
                    *variable = plain(input, value.as_str().unwrap_or_default()).replace('\n', "").into();
                }
            }
        }
        let patterns = render.inputs.iter().flat_map(|source| source.text("/spec/ignore").lines());
        Self {
            commit: render.revision.rsplit(':').next().unwrap_or_default().into(),
            spec,
            ignore: patterns.filter(|line| !line.trim().is_empty()).map(String::from).collect(),
        }
    }
}

fn plain(holder: &Object, value: &str) -> String {
    if holder.is(Kind::SECRET) {
        String::from_utf8_lossy(&BASE64.decode(value).unwrap_or_default()).into()
    } else {
        value.into()
    }
}

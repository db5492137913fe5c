//! `bootstrap` and `reinstall`: Flux manages its own manifests.

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, json};

use super::{Action, Stage};
use crate::flux;
use crate::flux::kustomize::kustomization_id;
use crate::lab::cluster::install;
use crate::lab::sources::git::{Edit, FIRST, MAIN};
use crate::model::object::{Kind, Object};
use crate::model::repo_path::RepoPath;
use crate::scenario::driver::{Driver, NEVER};
use crate::scenario::{Outline, Problem};

/// Does what `flux bootstrap` does: commits Flux's manifests to `PATH/flux-system`, applies them, and has the
/// Kustomization `flux-system` reconcile `PATH`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bootstrap {
    /// The cluster's folder in git, such as `clusters/staging`.
    path: RepoPath,
}

/// Applies Flux's CRDs, RBAC and Deployments as cluster admin, as `flux install` does.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reinstall {}

impl Action for Bootstrap {
    fn summary(&self) -> String {
        format!("bootstrap {}", self.path)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        if outline.repository != FIRST {
            return Err(
                Problem::new("`bootstrap` commits to the first repository").help(format!("add `repository: {FIRST}`"))
            );
        }
        Ok(())
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        let components = lab.manifests().await?;
        let root = kustomization_id(flux::NAMESPACE);
        let source = root.sibling(Kind::GIT_REPOSITORY);
        let source_spec = json!({"url": lab.sources.git.url(FIRST), "interval": NEVER, "ref": {"branch": MAIN}});
        let root_spec = json!({
            "path": format!("./{}", self.path),
            "prune": true,
            "interval": NEVER,
            "sourceRef": {"kind": source.kind, "name": source.name},
        });
        let sync = [flux::manifest(&source, source_spec), flux::manifest(&root, root_spec.clone())].map(Object::from);
        let files = [
            ("gotk-components.yaml", documents(&components)),
            ("gotk-sync.yaml", documents(&sync)),
            ("kustomization.yaml", "resources: [gotk-components.yaml, gotk-sync.yaml]\n".into()),
        ];
        let files = files.map(|(name, text)| (format!("{}/flux-system/{name}", self.path), text));
        let edits: BTreeMap<_, _> =
            files.iter().map(|(path, text)| (path.as_str(), Edit::Write(text.clone().into()))).collect();
        lab.sources.git.commit(&edits).await?;

        install::apply_all(&lab.access.admin, &lab.activity, &components).await?;
        Driver(lab).put_source(&source, &Map::new()).await?;
        Driver(lab).put_kustomization(&root, &serde_json::from_value(root_spec)?).await
    }
}

impl Action for Reinstall {
    fn summary(&self) -> String {
        "reinstall Flux".into()
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        install::apply_all(&lab.access.admin, &lab.activity, &lab.manifests().await?).await?;
        lab.settler.settle().await.map(drop)
    }
}

fn documents(objects: &[Object]) -> String {
    objects.iter().map(|object| format!("---\n{}\n", **object)).collect()
}

//! `reconcile` and `reconcileAll`: Flux looks at git.

use anyhow::{Context, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::flux;
use crate::flux::helm::release_id;
use crate::flux::kustomize::kustomization_id;
use crate::model::object::{ObjectId, World};
use crate::model::text::closest;
use crate::scenario::driver::Driver;

/// Fetches the source of a Kustomization, or else of a HelmRelease of this name, and causes one reconcile. Ends when
/// that reconcile succeeds or fails. `HelmRelease/app/web` can only mean a HelmRelease.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Reconcile(String);

/// Reconciles every Kustomization and HelmRelease once, as the end of each run does.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReconcileAll {}

impl Action for Reconcile {
    fn summary(&self) -> String {
        format!("reconcile {}", self.0)
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        let world = lab.settler.settle_if_changed().await?;
        let meant = match self.0.strip_prefix("HelmRelease/") {
            Some(name) => vec![release_id(name)],
            None => vec![kustomization_id(&self.0), release_id(&self.0)],
        };
        let found = meant.iter().find_map(|id| world.get(id));
        Driver(lab).reconcile(found.with_context(|| no_such_owner(&meant[0], &world))?, &world).await
    }
}

impl Action for ReconcileAll {
    fn summary(&self) -> String {
        "reconcile every Kustomization".into()
    }

    async fn perform(&self, Stage { lab, .. }: &mut Stage) -> Result<()> {
        lab.settler.join_all();
        Driver(lab).reconcile_all().await
    }
}

fn no_such_owner(id: &ObjectId, world: &World) -> String {
    let short =
        |id: ObjectId| if id.namespace == flux::NAMESPACE { id.name } else { format!("{}/{}", id.namespace, id.name) };
    let names: Vec<_> = flux::owners(world).map(|owner| short(owner.id())).collect();
    let by_last_part = names.iter().map(String::as_str).find(|name| name.ends_with(&format!("/{}", id.name)));
    let hint = by_last_part.or_else(|| closest(&short(id.clone()), names.iter().map(String::as_str)));
    format!("there is no {id}{}", hint.map(|name| format!(". Did you mean `{name}`?")).unwrap_or_default())
}

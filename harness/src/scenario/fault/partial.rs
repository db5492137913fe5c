//! `partialCheckout` and `partialArtifact`: files are missing, and nothing says so.

use std::sync::Arc;

use anyhow::{Context, Result};
use bytes::Bytes;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::damage::Damage;
use super::{Fault, Lift, lift_by};
use crate::lab::Lab;
use crate::lab::proxy::{Effect, Rule};
use crate::lab::sources::artifacts::Store;
use crate::model::history::{Actor, Request, Verb};
use crate::scenario::Problem;

/// The work tree in which `run` steps run is damaged. The repository is not.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct PartialCheckout(Damage);

/// Each artifact that source-controller publishes from now on is damaged, and has a digest that fits.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct PartialArtifact(Damage);

impl Fault for PartialCheckout {
    fn summary(&self) -> String {
        format!("the checkout has {}", self.0.summary())
    }

    fn validate(&self) -> Result<(), Problem> {
        validate(&self.0)
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        let damage = self.0.clone();
        Box::pin(async move {
            Ok(lift_by(lab.sources.git.checkout_damage.turn_on(name, Arc::new(move |folder| damage.to_folder(folder)))))
        })
    }
}

impl Fault for PartialArtifact {
    fn summary(&self) -> String {
        format!("each new artifact has {}", self.0.summary())
    }

    fn validate(&self) -> Result<(), Problem> {
        validate(&self.0)
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        let (store, activity, damage) = (lab.sources.artifacts.store.clone(), lab.activity.clone(), self.0.clone());
        let rewrite = Effect::Rewrite(Arc::new(move |body| {
            let (store, activity, damage) = (store.clone(), activity.clone(), damage.clone());
            Box::pin(async move {
                republish(&body, &store, &damage).await.inspect_err(|e| activity.raise(format!("{e:#}")))
            })
        }));
        let rules = lab.proxy.rules().clone();
        rules.add(Rule::new(&name, rewrite, publishes_artifact));
        Box::pin(async move { Ok(lift_by(move || rules.remove(&name))) })
    }
}

pub fn validate(damage: &Damage) -> Result<(), Problem> {
    if damage.is_none() { Err(Problem::new("this damages nothing").help("add `omit` or `empty`")) } else { Ok(()) }
}

fn publishes_artifact(request: &Request, body: &[u8]) -> bool {
    let has_path = |patch: Value| patch["status"]["artifact"]["path"].is_string();
    request.actor == Actor::Source && request.verb == Verb::Status && serde_json::from_slice(body).is_ok_and(has_path)
}

/// Turns the status write that announces an artifact into one that announces its damaged copy.
async fn republish(body: &[u8], store: &Store, damage: &Damage) -> Result<Bytes> {
    let mut patch: Value = serde_json::from_slice(body)?;
    let artifact = &mut patch["status"]["artifact"];
    let (digest, size) = store
        .forge(artifact["path"].as_str().context("the artifact has no path")?, |real| damage.to_archive(real))
        .await?;
    (artifact["digest"], artifact["size"]) = (digest.into(), size.into());
    Ok(patch.to_string().into())
}

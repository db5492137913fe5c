//! Flux's stock manifests, with the CRDs of the controllers under test.

use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::lab::api::{Api, MANAGER};
use crate::lab::workspace::command::{isolated, stdout};
use crate::lab::{Activity, Programs};
use crate::model::object::{Kind, Object};

/// What `flux install` would apply, CRDs first.
pub async fn manifests(programs: &Programs, lab: &Path) -> Result<Vec<Object>> {
    let components = format!("--components={}", programs.running().join(","));
    let export = stdout(isolated(lab, &programs.flux).args(["install", "--export", &components])).await?;
    let stock = crate::model::yaml::objects(&String::from_utf8(export)?).context("cannot read Flux's manifests")?;
    let mut manifests = Vec::new();
    for controller in programs.running() {
        manifests
            .extend(crds(&programs.controller(controller, None)?.crds).with_context(|| format!("for {controller}"))?);
    }
    manifests.extend(stock.into_iter().filter(|object| !object.is(Kind::CRD)));
    Ok(manifests)
}

/// The CRDs of all Flux's controllers, as the flux CLI has them.
pub async fn crds_of_the_cli(programs: &Programs, lab: &Path) -> Result<Vec<Object>> {
    let extras = "--components-extra=image-reflector-controller,image-automation-controller,source-watcher";
    let export = stdout(isolated(lab, &programs.flux).args(["install", "--export", extras])).await?;
    crds(&String::from_utf8(export)?)
}

pub fn crds(text: &str) -> Result<Vec<Object>> {
    let objects = crate::model::yaml::objects(text).context("cannot read the CRDs")?;
    Ok(objects.into_iter().filter(|object| object.is(Kind::CRD)).collect())
}

/// Applies in order. After CRDs it waits until they are served, so that what follows may use them.
pub async fn apply_all(api: &Api, activity: &Activity, manifests: &[Object]) -> Result<()> {
    apply_all_as(MANAGER, api, activity, manifests).await
}

pub async fn apply_all_as(manager: &str, api: &Api, activity: &Activity, manifests: &[Object]) -> Result<()> {
    for batch in manifests.chunk_by(|a, b| a.is(Kind::CRD) == b.is(Kind::CRD)) {
        for manifest in batch {
            activity.wait_for(format!("the API server to accept {}", manifest.id()));
            api.apply_as(manager, manifest).await?;
        }
        for crd in batch.iter().filter(|manifest| manifest.is(Kind::CRD)) {
            activity.until(|| api.discovery().unserved(crd)).await?;
        }
    }
    Ok(())
}

//! Reads what a real cluster holds. This is the only code that uses the user's kubeconfig.
//!
//! `reader` is the only way to the cluster, `kinds` says what is asked for, and `keep` what is saved of the answers.

mod keep;
mod kinds;
mod needs;
mod reader;
mod role;
mod setters;

use std::collections::BTreeSet;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};

use self::kinds::Listed;
use self::reader::Answer;
pub use self::reader::{Reader, Target};
pub use self::role::manifests as role;
use crate::flux::{self, Owner};
use crate::model::object::{Kind, Object, ObjectId};
use crate::model::snapshot::{Crd, Snapshot};
use crate::model::version::Controller;

/// How many requests may be open at once.
const SIDE_BY_SIDE: usize = 4;

pub async fn take(reader: &Reader) -> Result<Snapshot> {
    let mut snapshot = Snapshot {
        taken_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        context: reader.context.clone(),
        kubernetes: reader.version().await?,
        ..Snapshot::default()
    };
    let crds = crds(reader).await?;
    if crds.is_none() {
        snapshot.unknown.insert(kinds::CRDS.qualified());
    }
    let crds = crds.unwrap_or_default();
    let owners = list_all(reader, &kinds::all(&crds), &mut snapshot).await?;
    ensure!(
        snapshot.knows(Kind::KUSTOMIZATION),
        "this user may not list Kustomizations. `fluxquake snapshot --print-role` prints the rights that it needs"
    );

    let holders: BTreeSet<_> = owners.iter().filter_map(Owner::of).flat_map(Owner::value_holders).collect();
    let config_maps = holders.into_iter().filter(|id| id.is(Kind::CONFIG_MAP)).collect();
    let config_maps = get_all(reader, &kinds::CONFIG_MAPS, config_maps, &mut snapshot).await?;
    snapshot.config_maps = config_maps.iter().map(|holder| keep::config_map(holder, &owners)).collect();

    let deployments = snapshot.objects.iter().map(|live| live.id.clone()).filter(is_a_controller).collect();
    let deployments = get_all(reader, &kinds::DEPLOYMENTS, deployments, &mut snapshot).await?;
    snapshot.controllers = deployments.iter().map(keep::controller).collect();
    Ok(Snapshot { crds, ..snapshot })
}

/// Returns `None` if the user may not read CRDs.
pub async fn crds(reader: &Reader) -> Result<Option<Vec<Crd>>> {
    Ok(reader.list(&kinds::CRDS).await?.map(|crds| crds.iter().map(keep::crd).collect()))
}

/// Returns the Kustomizations and the HelmReleases whole.
async fn list_all(reader: &Reader, kinds: &[Listed<'_>], snapshot: &mut Snapshot) -> Result<Vec<Object>> {
    let mut owners = Vec::new();
    let mut lists = stream::iter(kinds).map(async |kind| (kind, reader.list(kind).await)).buffered(SIDE_BY_SIDE);
    while let Some((kind, objects)) = lists.next().await {
        let Some(objects) = objects? else {
            snapshot.unknown.insert(kind.qualified());
            continue;
        };
        for object in objects {
            keep::add(&object, kinds, snapshot);
            if flux::is_owner(&object.id()) {
                owners.push(object);
            }
        }
    }
    snapshot.sort();
    Ok(owners)
}

/// Returns the objects that exist. If the user may not read one of them, the snapshot marks the kind as unknown.
async fn get_all(
    reader: &Reader,
    kind: &Listed<'_>,
    ids: Vec<ObjectId>,
    snapshot: &mut Snapshot,
) -> Result<Vec<Object>> {
    let mut answers = stream::iter(&ids).map(|id| reader.get(kind, id)).buffered(SIDE_BY_SIDE);
    let mut found = Vec::new();
    while let Some(answer) = answers.try_next().await? {
        match answer {
            Answer::Found(object) => found.push(object),
            Answer::NotFound => {}
            Answer::Refused => drop(snapshot.unknown.insert(kind.qualified())),
        }
    }
    Ok(found)
}

fn is_a_controller(id: &ObjectId) -> bool {
    id.is(Kind::DEPLOYMENT) && Controller::ALL.iter().any(|controller| controller.name() == id.name)
}

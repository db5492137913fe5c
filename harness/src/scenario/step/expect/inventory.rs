//! `inventory`: what a Kustomization or a HelmRelease tracks.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Complaint;
use super::wildcard::expand;
use crate::flux::Owner;
use crate::lab::Lab;
use crate::model::history::Cause;
use crate::model::object::{Object, Objects, World};
use crate::scenario::Problem;

/// What the Kustomization tracks, or what the newest and the deployed revision of the HelmRelease list.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inventory {
    /// The inventory has each of these objects.
    #[serde(default)]
    has: Vec<Objects>,
    /// The inventory has none of these objects.
    #[serde(default)]
    lacks: Vec<Objects>,
    /// The inventory has exactly these objects, in any order.
    is: Option<Vec<Objects>>,
}

impl Inventory {
    pub fn validate(&self) -> Result<(), Problem> {
        if self.has.is_empty() && self.lacks.is_empty() && self.is.is_none() {
            return Err(Problem::new("this checks nothing").at("inventory").help("an empty inventory is `is: []`"));
        }
        Ok(())
    }

    pub(super) async fn check(&self, owner: &Object, world: &World, lab: &Lab) -> Result<Vec<Complaint>> {
        let (name, tracked) = (owner.id(), Owner::of(owner).map(|it| it.tracked(world)).unwrap_or_default());
        let entries = || tracked.iter().cloned().collect();
        let exactly = expand(self.is.iter().flatten(), entries, lab).await?;
        let mut missing = [expand(&self.has, entries, lab).await?, exactly.clone()].concat();
        missing.retain(|id| !tracked.contains(id));
        let unwanted = expand(&self.lacks, entries, lab).await?;
        let surplus =
            tracked.into_iter().filter(|id| unwanted.contains(id) || self.is.is_some() && !exactly.contains(id));
        let complaints = [
            Complaint::of_each(Cause::Untracked, missing, world, |objects| {
                format!("the inventory of {name} lacks {objects}")
            }),
            Complaint::of_each(Cause::StillTracked, surplus.collect(), world, |objects| {
                format!("the inventory of {name} has {objects} too many")
            }),
        ];
        Ok(complaints.into_iter().flatten().collect())
    }
}

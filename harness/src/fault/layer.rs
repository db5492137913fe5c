//! `layer` and `partialLayer`: an OCI layer does not reach source-controller as it was published.

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Fault, Lift, lift_by, partial};
use crate::lab::Lab;
use crate::lab::artifacts::Download;
use crate::lab::damage::Damage;
use crate::lab::registry::LayerFault;
use crate::scenario::Problem;

/// Each download of a layer goes wrong in this way.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Layer(Download);

/// Each layer arrives as a well-formed archive that lacks files, padded to its size. Only its digest tells.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct PartialLayer(Damage);

impl Fault for Layer {
    fn summary(&self) -> String {
        format!("each layer download is {:?}", self.0).to_lowercase()
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        Box::pin(inject(LayerFault::Download(self.0), name, lab))
    }
}

impl Fault for PartialLayer {
    fn summary(&self) -> String {
        format!("each layer arrives with {}", self.0.summary())
    }

    fn validate(&self) -> Result<(), Problem> {
        partial::validate(&self.0)
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        Box::pin(inject(LayerFault::Damage(self.0.clone()), name, lab))
    }
}

async fn inject(fault: LayerFault, name: String, lab: Arc<Lab>) -> Result<Lift> {
    Ok(lift_by(lab.registry().await?.front.faults.turn_on(name, fault)))
}

//! `layer` and `partialLayer`: an OCI layer does not reach source-controller as it was published.

use std::sync::Arc;

use anyhow::Result;
use bytes::Bytes;
use futures::future::BoxFuture;
use http::StatusCode;
use schemars::JsonSchema;
use serde::Deserialize;

use super::damage::Damage;
use super::download::Download;
use super::{Fault, Lift, lift_by, partial};
use crate::lab::Lab;
use crate::lab::net::http::reply;
use crate::lab::sources::switch::Spoil;
use crate::scenario::Problem;

/// Each download of a layer goes wrong in this way.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Layer(Download);

/// Each layer arrives as a well-formed archive that lacks files, padded to its size. Only its digest shows the damage.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct PartialLayer(Damage);

impl Fault for Layer {
    fn summary(&self) -> String {
        format!("each layer download is {:?}", self.0).to_lowercase()
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        Box::pin(inject(self.0.spoiler(|length| length / 2), name, lab))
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
        let damage = self.0.clone();
        let spoil = move |layer: Bytes| {
            let mut damaged = damage.to_archive(&layer)?;
            // A shorter layer would be refused for its size, and the digest would go untested.
            damaged.resize(damaged.len().max(layer.len()), 0);
            Ok(reply(StatusCode::OK, damaged))
        };
        Box::pin(inject(Arc::new(spoil), name, lab))
    }
}

async fn inject(spoil: Spoil, name: String, lab: Arc<Lab>) -> Result<Lift> {
    Ok(lift_by(lab.sources.registry().await?.front.faults.turn_on(name, spoil)))
}

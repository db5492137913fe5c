//! `download`: an artifact does not arrive as it was published.

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;

use super::{Fault, Lift, lift_by};
use crate::lab::Lab;
pub use crate::lab::artifacts::Download;

impl Fault for Download {
    fn summary(&self) -> String {
        format!("each artifact download is {self:?}").to_lowercase()
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        Box::pin(async move { Ok(lift_by(lab.artifacts.store.downloads.turn_on(name, *self))) })
    }
}

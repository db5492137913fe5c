//! The faults. Each has a file, and a line in the list below.

mod admission;
mod api;
mod damage;
mod download;
#[cfg(feature = "_duds")]
mod dud;
mod git;
mod layer;
mod outlive;
mod partial;
mod revoke;
mod stall_watch;

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Id, Problem};
use crate::lab::Lab;
use crate::model::history::Fires;
use crate::model::version::Controller;

/// Ends a fault when awaited, and returns once it is out of force.
pub type Lift = BoxFuture<'static, Result<()>>;

/// What every fault can do. Each firing goes into the journal under the fault's name.
pub trait Fault: Sync {
    /// A few words for the history.
    fn summary(&self) -> String;

    fn validate(&self) -> Result<(), Problem> {
        Ok(())
    }

    /// The controller that it names.
    fn victim(&self) -> Option<Controller> {
        None
    }

    /// Returns once the fault is in force.
    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>>;
}

macro_rules! faults {
    ($($key:literal => $field:ident: $fault:ty,)*) => {
        /// Puts one fault in force, until it is lifted or the scenario ends.
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct Inject {
            /// The fault's name, for `lift` and for the evidence.
            pub name: Id,
            #[serde(default)]
            pub fires: Fires,
            $(#[serde(rename = $key)] $field: Option<$fault>,)*
        }

        impl Inject {
            pub const KEYS: &[&str] = &[$($key),*];

            /// `None` unless there is exactly one.
            pub fn fault(&self) -> Option<&dyn Fault> {
                let all = [$(self.$field.as_ref().map(|fault| {
                    #[cfg(feature = "_duds")]
                    let fault = dud::unless_disabled($key, fault);
                    fault as &dyn Fault
                })),*];
                let mut given = all.into_iter().flatten();
                given.next().filter(|_| given.next().is_none())
            }
        }
    };
}

faults! {
    "api" => api: api::Api,
    "denyDelete" => deny_delete: admission::DenyDelete,
    "denyUpdate" => deny_update: admission::DenyUpdate,
    "download" => download: download::Download,
    "git" => git: git::Outage,
    "layer" => layer: layer::Layer,
    "outliveDeployment" => outlive_deployment: outlive::OutliveDeployment,
    "partialArtifact" => partial_artifact: partial::PartialArtifact,
    "partialCheckout" => partial_checkout: partial::PartialCheckout,
    "partialLayer" => partial_layer: layer::PartialLayer,
    "revoke" => revoke: revoke::Revoke,
    "stallWatch" => stall_watch: stall_watch::StallWatch,
}

/// For a fault that ends at once.
fn lift_by(undo: impl FnOnce() + Send + 'static) -> Lift {
    Box::pin(async {
        undo();
        Ok(())
    })
}

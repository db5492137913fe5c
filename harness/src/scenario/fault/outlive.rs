//! `outliveDeployment`: the kubelet does not stop a controller.

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Fault, Lift};
use crate::lab::Lab;
use crate::model::version::Controller;

/// The controller keeps running when its Deployment is deleted, as if its kubelet had not heard of that.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct OutliveDeployment(Controller);

impl Fault for OutliveDeployment {
    fn summary(&self) -> String {
        format!("{} outlives its Deployment", self.0)
    }

    fn victim(&self) -> Option<Controller> {
        Some(self.0)
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        let controller = self.0;
        Box::pin(async move {
            lab.controllers.let_outlive_deployment(controller, Some(name)).await?;
            let lift: Lift = Box::pin(async move {
                lab.controllers.let_outlive_deployment(controller, None).await?;
                lab.controllers.converge(controller).await.map(drop)
            });
            Ok(lift)
        })
    }
}

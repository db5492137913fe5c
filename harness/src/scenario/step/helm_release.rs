//! `helmRelease`: a person creates or updates a HelmRelease.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Action, Stage};
use crate::flux::helm::release_id;
use crate::model::version::Controller;
use crate::scenario::driver::Driver;
use crate::scenario::{Outline, Problem};

/// Creates or updates a HelmRelease at the latest commit, and waits until helm-controller has done all that this causes.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HelmRelease {
    /// In `flux-system`, unless written as `namespace/name`.
    name: String,
    /// The chart's folder in git, or its name if there is a HelmRepository of the same name as the HelmRelease. Leave
    /// it out if `spec` has a `chartRef`.
    chart: Option<String>,
    /// The whole spec, merged into these defaults: an interval that never fires, and `chart` from a source of the
    /// same name. A chart in git is packaged anew at each commit.
    #[serde(default)]
    spec: Map<String, Value>,
}

impl Action for HelmRelease {
    fn summary(&self) -> String {
        format!("helmRelease {}", self.name)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        outline.require_controller(Controller::Helm)?;
        let spec = json!(self.spec);
        let names_a_chart = self.chart.is_some() || spec["chart"]["spec"]["chart"].is_string();
        if names_a_chart == spec["chartRef"].is_object() {
            return Err(
                Problem::new("a HelmRelease has exactly one chart").help("give either `chart` or `spec.chartRef`")
            );
        }
        outline.require_repositories(&spec.to_string())
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        let spec = stage.with_addresses(&self.spec)?.into();
        Driver(&stage.lab).put_release(&release_id(&self.name), self.chart.as_deref(), &spec).await
    }
}

//! Which scenarios run on which backends and versions: a matrix file, or the flags that stand for one row of it.

mod row;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::row::Row;
use crate::model::backend::Backend;
use crate::model::format::Format;
use crate::model::version::{Component, Versions};
use crate::model::yaml;
use crate::results::Waiver;
use crate::run::{PlannedRun, require_room_for};
use crate::scenario::{Invalid, Scenario, catalogue};
use crate::tools::{Tools, input};

const MAX_ROWS: usize = 1000;
const MAX_COMBINATIONS: usize = 10_000;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Matrix {
    format: Format,
    pub rows: Vec<Row>,
    /// Only the gate reads these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waivers: Vec<Waiver>,
}

impl Matrix {
    pub fn of(row: Row) -> Self {
        Self { format: Format, rows: vec![row], waivers: Vec::new() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = input::read(path).with_context(|| format!("cannot read {name}"))?;
        let text = yaml::decode(bytes).map_err(|why| anyhow!("{name}: {why}"))?;
        let matrix: Self = yaml::parse(&text).map_err(|error| Invalid::yaml(&name, &text, &error))?;
        ensure!(!matrix.rows.is_empty(), "{name} has no rows; `rows: [{{}}]` runs the defaults");
        ensure!(matrix.rows.len() <= MAX_ROWS, "{name} has more than {MAX_ROWS} rows");
        Ok(matrix)
    }

    /// Replaces every rule with the versions that it picks today.
    pub async fn pin(&mut self, tools: &Tools) -> Result<()> {
        let mut published = HashMap::new();
        for row in &mut self.rows {
            row.pin(tools, &mut published).await?;
        }
        let combinations = self.rows.iter().map(Row::size).fold(0, usize::saturating_add);
        ensure!(
            combinations <= MAX_COMBINATIONS,
            "these are {combinations} combinations of versions and backends, and the limit is {MAX_COMBINATIONS}"
        );
        Ok(())
    }

    /// Those of every row, each once. It has to be pinned.
    pub async fn settings(&self, tools: &Tools) -> Result<Vec<(Backend, Versions)>> {
        let mut all = Vec::new();
        for row in &self.rows {
            all.extend(
                row.settings(tools).await?.into_iter().map(|(on, versions)| (on, Versions { helm: None, ..versions })),
            );
        }
        Ok(all.into_iter().unique().collect())
    }

    /// Each run once, by scenario. `what` narrows the rows that name scenarios, and fills in the others.
    pub async fn plans(&mut self, what: &[String], tools: &Tools) -> Result<Vec<PlannedRun>> {
        let select = |what| Ok::<Vec<_>, anyhow::Error>(catalogue::select(what)?.into_iter().map(Arc::new).collect());
        let wanted = select(what)?;
        self.pin(tools).await?;
        let (mut plans, mut planned) = (Vec::new(), HashSet::new());
        for row in &self.rows {
            let mut scenarios = if row.scenarios.is_empty() { wanted.clone() } else { select(&row.scenarios)? };
            scenarios.retain(|scenario| what.is_empty() || wanted.iter().any(|it| it.selector == scenario.selector));
            // Not every machine can get helm-controller, so it has to be asked for.
            let allows_helm = !(what.is_empty() && row.scenarios.is_empty() && row.helm.is_empty());
            require_room_for(scenarios.len() * row.size())?;
            for (backend, versions) in row.settings(tools).await? {
                let helm = allows_helm.then(|| versions.helm.clone().unwrap_or(Component::Helm.default_spec()));
                let plan =
                    |scenario| PlannedRun::new(scenario, backend, Versions { helm: helm.clone(), ..versions.clone() });
                let is_new = |plan: &PlannedRun| planned.insert((plan.scenario.selector.clone(), plan.key()));
                plans.extend(scenarios.iter().cloned().map(plan).filter(is_new));
            }
            require_room_for(plans.len())?;
        }
        ensure!(!plans.is_empty(), "no row of the matrix has any of these runs");
        let scenarios =
            plans.iter().map(|plan| plan.scenario.clone()).unique_by(|it| it.selector.clone()).collect_vec();
        require_distinct_names(&scenarios)?;
        plans.sort_by_cached_key(|plan| scenarios.iter().position(|it| it.name == plan.scenario.name));
        Ok(plans)
    }
}

/// Results are keyed by name.
fn require_distinct_names(scenarios: &[Arc<Scenario>]) -> Result<()> {
    let mut seen = HashMap::new();
    for Scenario { name, selector, .. } in scenarios.iter().map(AsRef::as_ref) {
        let other = seen.insert(name, selector);
        ensure!(other.is_none(), "{selector} and {} both go by the name {name}", other.unwrap_or(name));
    }
    Ok(())
}

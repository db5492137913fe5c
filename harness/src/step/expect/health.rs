//! `status`: how healthy objects are.

use std::collections::BTreeMap;
use std::time::SystemTime;

use anyhow::{Result, anyhow};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::Complaint;
use crate::health::{Expressions, Judge};
use crate::kstatus::Status;
use crate::lab::Lab;
use crate::object::{ObjectName, World};

/// The status of each object, as Flux would judge it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Statuses(#[schemars(schema_with = "schema")] BTreeMap<ObjectName, Status>);

/// By hand, so that schemars stays out of the public `Status`.
fn schema(_: &mut SchemaGenerator) -> Schema {
    use Status::{Current, Failed, InProgress, NotFound, Terminating, Unknown};
    let all = [InProgress, Failed, Current, Terminating, NotFound, Unknown];
    json_schema!({"type": "object", "additionalProperties": {"enum": all}})
}

impl Statuses {
    pub fn names(&self) -> impl Iterator<Item = &ObjectName> {
        self.0.keys()
    }

    pub(super) async fn check(&self, expressions: &[Expressions], world: &World, lab: &Lab) -> Result<Vec<Complaint>> {
        let ids = lab.resolve_all(self.names()).await?;
        let judge = Judge::new(expressions).map_err(|why| anyhow!(why))?;
        let complaints = ids.iter().zip(self.0.values()).filter_map(|(id, expected)| {
            let health = judge.health(world.get(id), SystemTime::now());
            let summary = format!("{id} is {}, not {expected}", health.status);
            (health.status != *expected)
                .then(|| Complaint { details: vec![health.message], ..Complaint::new(summary, id) })
        });
        Ok(complaints.collect())
    }
}

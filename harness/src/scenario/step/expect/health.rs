//! `status`: how healthy objects are.

use std::collections::BTreeMap;
use std::time::SystemTime;

use anyhow::{Result, anyhow};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::Complaint;
use super::wildcard::expand;
use crate::flux::health::{Expressions, HealthRules};
use crate::lab::Lab;
use crate::model::history::Cause;
use crate::model::kstatus::Status;
use crate::model::object::{Object, Objects, World};

/// The status of each object, as Flux would judge it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Statuses(#[schemars(schema_with = "schema")] BTreeMap<Objects, Status>);

/// By hand, so that schemars stays out of the public `Status`.
fn schema(_: &mut SchemaGenerator) -> Schema {
    use Status::{Current, Failed, InProgress, NotFound, Terminating, Unknown};
    let all = [InProgress, Failed, Current, Terminating, NotFound, Unknown];
    json_schema!({"type": "object", "additionalProperties": {"enum": all}})
}

impl Statuses {
    pub fn names(&self) -> impl Iterator<Item = &Objects> {
        self.0.keys()
    }

    pub(super) async fn check(&self, expressions: &[Expressions], world: &World, lab: &Lab) -> Result<Vec<Complaint>> {
        let rules = HealthRules::new(expressions).map_err(|why| anyhow!(why))?;
        let mut complaints = Vec::new();
        for (objects, expected) in &self.0 {
            for id in expand([objects], || world.all().map(Object::id).collect(), lab).await? {
                let health = rules.health(world.get(&id), SystemTime::now());
                let complaint =
                    Complaint::new(Cause::WrongHealth, format!("{id} is {}, not {expected}", health.status), &id);
                complaints.extend(
                    (health.status != *expected).then(|| Complaint { details: vec![health.message], ..complaint }),
                );
            }
        }
        Ok(complaints)
    }
}

//! `wait`: objects become healthy, or go.

use anyhow::{Result, anyhow};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, Stage};
use crate::flux::health::{Expressions, HealthRules};
use crate::judge::evidence;
use crate::lab::api::wait::{self, Ending};
use crate::model::history::{Cause, Failure, Harm};
use crate::model::kstatus::Status;
use crate::model::object::ObjectName;
use crate::model::text::{Span, count, some_of};
use crate::scenario::account::require_account;
use crate::scenario::{Id, Outline, Problem};

/// Waits for objects, and judges their health as Flux does.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Wait {
    /// The check that fails if the wait fails. Without an id, a failed wait ends the run with an error.
    id: Option<Id>,
    objects: Vec<ObjectName>,
    #[serde(default, rename = "for")]
    goal: Goal,
    /// Gives up as soon as one object is Failed.
    #[serde(default)]
    fail_fast: bool,
    /// Gives up after this time. The run's own `--timeout` applies too, and is always an error.
    timeout: Option<Span>,
    /// A ServiceAccount to read as. If the account may not watch, the objects are polled.
    #[serde(rename = "as")]
    account: Option<ObjectName>,
    #[serde(default)]
    health_check_exprs: Vec<Expressions>,
}

/// What is waited for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Goal {
    /// Each object is Current.
    #[default]
    Healthy,
    /// Each object has finished terminating.
    Gone,
}

impl Action for Wait {
    fn summary(&self) -> String {
        format!("wait for {}", some_of(&self.objects.iter().map(ToString::to_string).collect::<Vec<_>>()))
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        if self.objects.is_empty() {
            return Err(Problem::new("`objects` is empty").at("objects"));
        }
        if self.id.is_some() && self.timeout.is_none() && !self.fail_fast {
            return Err(Problem::new("this check cannot fail")
                .at("id")
                .help("add `timeout` or `failFast`, or remove `id`"));
        }
        validate_expressions(&self.health_check_exprs)?;
        self.account.iter().try_for_each(require_account)?;
        self.id.iter().try_for_each(|id| outline.add_check(id))
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        let lab = &stage.lab;
        let (objects, api) =
            (lab.recorder.resolve_all(&self.objects).await?, lab.access.client_as(self.account.as_ref()).await?);
        let wanted = if self.goal == Goal::Gone { Status::NotFound } else { Status::Current };
        let rules = &HealthRules::new(&self.health_check_exprs).map_err(|why| anyhow!(why))?;
        let timeout = self.timeout.map(|timeout| timeout.0);
        let wait = wait::Wait { wanted, rules, fail_fast: self.fail_fast, timeout };
        let unmet = match wait.run(&api, &objects, &lab.activity).await? {
            Ending::Reached => None,
            Ending::Failed(short) => Some(("an object failed while", short)),
            Ending::TimedOut(short) => Some(("time ran out while", short)),
        };
        let cause = if self.goal == Goal::Gone { Cause::NotGone } else { Cause::Unhealthy };
        let failure = unmet.map(|(how, short)| Failure {
            at: None,
            summary: format!("{how} waiting for {}", count(short.len(), "object")),
            details: short.iter().map(|(id, health)| format!("{id}   {health}")).collect(),
            objects: short.iter().map(|(id, _)| Harm::new(id.clone(), None, cause)).collect(),
            evidence: evidence::about(&lab.journal().read().history, short.iter().map(|(id, _)| id)),
        });
        stage.conclude(self.id.as_deref(), None, failure)?;
        lab.settler.settle().await.map(drop)
    }
}

pub fn validate_expressions(expressions: &[Expressions]) -> Result<(), Problem> {
    HealthRules::new(expressions).map(drop).map_err(|why| Problem::new(why).at("healthCheckExprs"))
}

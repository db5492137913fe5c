//! `expect`: the scenario's own checks on the cluster.

mod kustomization;
mod objects;
mod rule;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use self::kustomization::Inventory;
use self::rule::CelRule;
use super::{Action, Stage};
use crate::check::evidence;
use crate::history::Failure;
use crate::lab::Lab;
use crate::object::flux::kustomization_id;
use crate::object::{ObjectId, ObjectName, World};
use crate::scenario::{Id, Outline, Problem};

/// Checks the cluster once the controllers rest. A failure is recorded, and the scenario goes on.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    /// The name of this check, for results and for `known`.
    id: Id,
    /// The Kustomization that `reason` and `inventory` are about.
    kustomization: Option<String>,
    /// The reason of its Ready condition.
    reason: Option<String>,
    inventory: Option<Inventory>,
    /// Each is live, if perhaps terminating.
    #[serde(default)]
    exists: Vec<ObjectName>,
    /// None is live.
    #[serde(default)]
    gone: Vec<ObjectName>,
    /// Each is live and has never been deleted: it has its first UID.
    #[serde(default)]
    survives: Vec<ObjectName>,
    cel: Option<CelRule>,
}

/// One way in which an expectation does not hold.
struct Complaint {
    summary: String,
    details: Vec<String>,
    /// Whose story explains it.
    about: Vec<ObjectId>,
}

impl Complaint {
    fn new(summary: String, about: &ObjectId) -> Self {
        Self { summary, details: Vec::new(), about: vec![about.clone()] }
    }

    /// One complaint for all the objects that are wrong in the same way, or none if there are none.
    fn of_each(wrong: Vec<ObjectId>, world: &World, summary: impl FnOnce(String) -> String) -> Option<Self> {
        let details = wrong.iter().map(|id| format!("{id}   {}", objects::describe(id, world))).collect();
        let summary = summary(crate::text::count(wrong.len(), "object"));
        (!wrong.is_empty()).then_some(Self { summary, details, about: wrong })
    }
}

impl Action for Expect {
    fn summary(&self) -> String {
        format!("expect {}", self.id)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        let of_kustomization = [("reason", self.reason.is_some()), ("inventory", self.inventory.is_some())];
        let of_kustomization = of_kustomization.into_iter().find(|(_, is_set)| *is_set);
        match (&self.kustomization, of_kustomization) {
            (None, Some((key, _))) => {
                return Err(Problem::new(format!("`{key}` is about a Kustomization"))
                    .at(key)
                    .help("add `kustomization: NAME`"));
            }
            (Some(_), None) => {
                return Err(
                    Problem::new("nothing is expected of the Kustomization").help("add `reason` or `inventory`")
                );
            }
            (None, None) if self.names().next().is_none() => {
                return Err(Problem::new("this checks nothing")
                    .help("add `exists`, `gone`, `survives`, `cel` or `kustomization`"));
            }
            _ => {}
        }
        self.inventory.iter().try_for_each(Inventory::validate)?;
        self.cel.iter().try_for_each(CelRule::validate)?;
        outline.add_check(&self.id)
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        let failure = self.failure(&stage.lab).await?;
        stage.record_check(&self.id, failure);
        Ok(())
    }
}

impl Expect {
    fn names(&self) -> impl Iterator<Item = &ObjectName> {
        self.exists.iter().chain(&self.gone).chain(&self.survives).chain(self.cel.iter().map(|cel| &cel.object))
    }

    async fn failure(&self, lab: &Lab) -> Result<Option<Failure>> {
        // Before the rest, so that the objects of a kind that nobody has touched yet are in it.
        lab.resolve_all(self.names()).await?;
        let world = lab.rest().await?;

        let mut complaints = Vec::new();
        if let Some(id) = self.kustomization.as_deref().map(kustomization_id) {
            match world.get(&id) {
                None => complaints.push(Complaint::new(format!("{id} does not exist"), &id)),
                Some(live) => {
                    complaints.extend(self.reason.as_ref().and_then(|reason| kustomization::has_reason(live, reason)));
                    if let Some(inventory) = &self.inventory {
                        complaints.extend(inventory.check(live, &world, lab).await?);
                    }
                }
            }
        }
        complaints.extend(objects::exist(lab.resolve_all(&self.exists).await?, &world));
        complaints.extend(objects::are_gone(lab.resolve_all(&self.gone).await?, &world));
        let survivors = lab.resolve_all(&self.survives).await?;
        if let Some(cel) = &self.cel {
            complaints.extend(cel.check(&lab.resolve(&cel.object).await?, &world));
        }
        let history = &lab.journal.read().history;
        complaints.extend(objects::survive(survivors, &world, history));

        Ok((!complaints.is_empty()).then(|| Failure {
            at: None,
            summary: complaints.iter().map(|complaint| complaint.summary.as_str()).collect::<Vec<_>>().join("; "),
            details: complaints.iter().flat_map(|complaint| complaint.details.clone()).collect(),
            evidence: evidence::about(history, complaints.iter().flat_map(|complaint| &complaint.about)),
        }))
    }
}

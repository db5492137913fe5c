//! What a scenario expects of the cluster.

mod fields;
mod health;
mod history;
mod inventory;
mod objects;
mod prediction;
mod rule;
mod said;
mod steps;
mod wildcard;

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use self::fields::Fields;
use self::health::Statuses;
use self::inventory::Inventory;
use self::rule::CelRule;
pub use self::steps::{Expect, StopIf, Until};
use self::wildcard::expand;
use super::text_rule::TextRule;
use super::wait::validate_expressions;
use crate::flux;
use crate::flux::health::Expressions;
use crate::flux::helm::release_id;
use crate::flux::kustomize::kustomization_id;
use crate::judge::evidence;
use crate::lab::Lab;
use crate::model::history::{Cause, Failure, Harm, History};
use crate::model::object::{Kind, Object, ObjectId, ObjectName, Objects, World};
use crate::model::version::Controller;
use crate::scenario::driver::source_named_as;
use crate::scenario::{Id, Outline, Problem};

/// Everything that is given has to hold.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Expectation {
    /// The name of this check, for results and for `known`.
    id: Option<Id>,
    /// The id of another check. This check only describes how the other check fails, so it has to hold only while the
    /// other check fails.
    describes: Option<Id>,
    /// The Kustomization that `reason`, `message`, `events` and `inventory` are about.
    kustomization: Option<String>,
    /// Or the HelmRelease that `reason`, `message`, `events`, `inventory` and `history` are about.
    helm_release: Option<String>,
    /// Or the source that `reason`, `message` and `events` are about.
    source: Option<String>,
    /// The reason of its Ready condition.
    reason: Option<String>,
    /// The messages of its conditions.
    message: Option<TextRule>,
    /// Its Kubernetes events, each as `Reason: message`.
    events: Option<TextRule>,
    inventory: Option<Inventory>,
    /// The status of each revision that Helm has stored, the oldest first, as in `helm history`.
    history: Option<Vec<history::Status>>,
    /// The logs of all controllers.
    log: Option<TextRule>,
    /// Each of these objects exists, though it may be terminating.
    #[serde(default)]
    exists: Vec<Objects>,
    /// None of these objects exists.
    #[serde(default)]
    gone: Vec<Objects>,
    /// Each of these objects exists and has never been deleted: it has its first UID.
    #[serde(default)]
    survives: Vec<Objects>,
    /// Each of these objects has been deleted, and finalizers keep it.
    #[serde(default)]
    terminating: Vec<Objects>,
    /// The canary that was planted in each of these objects can be read back.
    #[serde(default)]
    intact: Vec<ObjectName>,
    #[serde(default)]
    fields: Fields,
    #[serde(default)]
    status: Statuses,
    /// CEL health checks for `status`, as in a Kustomization's `healthCheckExprs`.
    #[serde(default)]
    health_check_exprs: Vec<Expressions>,
    cel: Option<CelRule>,
    /// The id of a `run` of `flux diff`. Flux has since deleted exactly the objects that the diff showed as deleted.
    deleted_as_predicted_by: Option<Id>,
}

/// One way in which an expectation does not hold.
struct Complaint {
    summary: String,
    details: Vec<String>,
    /// The objects whose history explains the complaint.
    about: Vec<ObjectId>,
    cause: Cause,
}

impl Complaint {
    fn new(cause: Cause, summary: String, about: &ObjectId) -> Self {
        Self { summary, details: Vec::new(), about: vec![about.clone()], cause }
    }

    /// One complaint for all the objects that are wrong in the same way, or none if there are none.
    fn of_each(
        cause: Cause,
        wrong: Vec<ObjectId>,
        world: &World,
        summary: impl FnOnce(String) -> String,
    ) -> Option<Self> {
        let summary = summary(crate::model::text::count(wrong.len(), "object"));
        (!wrong.is_empty()).then(|| Self { summary, details: objects::describe(&wrong, world), about: wrong, cause })
    }

    fn harms(&self, history: &History) -> Vec<Harm> {
        let owners: HashMap<_, _> =
            history.changes().map(|(.., object)| (object.id(), flux::owner_of(object))).collect();
        self.about.iter().map(|id| Harm::new(id.clone(), owners.get(id).cloned().flatten(), self.cause)).collect()
    }
}

impl Expectation {
    fn validate_as_condition(&self, step: &str, outline: &Outline) -> Result<(), Problem> {
        match [("id", &self.id), ("describes", &self.describes)].into_iter().find(|(_, given)| given.is_some()) {
            Some((key, _)) => Err(Problem::new(format!("`{step}` is not a check and takes no `{key}`"))
                .at(key)
                .help("did you mean `expect`?")),
            None => self.validate(outline),
        }
    }

    fn subject(&self, world: &World) -> Option<ObjectId> {
        let source = |name: &str| {
            let other = source_named_as(&kustomization_id(name), Kind::OCI_REPOSITORY, world);
            Some(other.sibling(Kind::HELM_REPOSITORY)).filter(|id| world.get(id).is_some()).unwrap_or(other)
        };
        let owner =
            self.kustomization.as_deref().map(kustomization_id).or(self.helm_release.as_deref().map(release_id));
        owner.or(self.source.as_deref().map(source))
    }

    fn names(&self) -> impl Iterator<Item = &ObjectName> {
        let lists = [&self.exists, &self.gone, &self.survives, &self.terminating];
        let all = lists.into_iter().flatten().chain(self.cel.iter().map(|cel| &cel.object)).chain(self.status.names());
        all.chain(self.fields.names()).map(|objects| &objects.0).chain(&self.intact)
    }

    fn validate(&self, outline: &Outline) -> Result<(), Problem> {
        let of_subject = [
            ("history", self.history.is_some()),
            ("inventory", self.inventory.is_some()),
            ("reason", self.reason.is_some()),
            ("message", self.message.is_some()),
            ("events", self.events.is_some()),
        ];
        let of_subject = of_subject.into_iter().find_map(|(key, is_given)| is_given.then_some(key));
        let checks_more = self.names().next().is_some() || self.log.is_some() || self.deleted_as_predicted_by.is_some();
        let subjects = [&self.kustomization, &self.helm_release, &self.source];
        match (&subjects.into_iter().flatten().collect::<Vec<_>>()[..], of_subject) {
            ([first, second, ..], _) => {
                Err(Problem::new(format!("this is about both `{first}` and `{second}`")).help("use two steps"))
            }
            (_, Some(key @ "history")) if self.helm_release.is_none() => {
                Err(Problem::new("`history` is about a HelmRelease").at(key).help("add `helmRelease: NAME`"))
            }
            (subjects, Some(key)) if subjects.is_empty() || (key == "inventory" && self.source.is_some()) => {
                let help = "add `kustomization: NAME` or `helmRelease: NAME`";
                Err(Problem::new(format!("`{key}` is about a Kustomization or a HelmRelease")).at(key).help(help))
            }
            ([name], None) => Err(Problem::new(format!("nothing is expected of `{name}`"))
                .at(name)
                .help("add `reason` or `inventory`")),
            ([], None) if !checks_more => {
                Err(Problem::new("this checks nothing")
                    .help("add `exists`, `gone`, `survives`, `cel` or `kustomization`"))
            }
            _ => Ok(()),
        }?;
        self.helm_release.iter().try_for_each(|_| outline.require_controller(Controller::Helm))?;
        if [&self.message, &self.events, &self.log].into_iter().flatten().any(TextRule::is_empty) {
            return Err(Problem::new("a rule for text checks nothing").help("add `has` or `lacks`"));
        }
        validate_expressions(&self.health_check_exprs)?;
        self.fields.validate()?;
        self.intact.iter().try_for_each(|holder| outline.require_canary(&holder.to_string()))?;
        self.deleted_as_predicted_by.iter().try_for_each(|id| outline.require_command(id))?;
        self.inventory.iter().try_for_each(Inventory::validate)?;
        self.cel.iter().try_for_each(CelRule::validate)
    }

    async fn failure(&self, lab: &Lab) -> Result<Option<Failure>> {
        // This comes before settling, so that the objects of a kind that nobody has touched yet are recorded by then.
        lab.recorder.resolve_all(self.names()).await?;
        let world = lab.settler.settle().await?;
        let mut complaints = self.about_subject(lab, &world).await?;
        complaints.extend(self.about_objects(lab, &world).await?);
        complaints.extend(self.fields.check(&world, lab).await?);
        complaints.extend(self.status.check(&self.health_check_exprs, &world, lab).await?);
        if let Some(rule) = &self.log {
            complaints.extend(said::in_logs(rule, lab)?);
        }
        let history = &lab.journal().read().history;
        complaints.extend(self.deleted_as_predicted_by.iter().flat_map(|id| prediction::check(id, history, &world)));

        Ok((!complaints.is_empty()).then(|| Failure {
            at: None,
            summary: complaints.iter().map(|complaint| complaint.summary.as_str()).collect::<Vec<_>>().join("; "),
            details: complaints.iter().flat_map(|complaint| complaint.details.clone()).unique().collect(),
            objects: complaints.iter().flat_map(|complaint| complaint.harms(history)).collect(),
            evidence: evidence::about(history, complaints.iter().flat_map(|complaint| &complaint.about)),
        }))
    }

    async fn about_subject(&self, lab: &Lab, world: &World) -> Result<Vec<Complaint>> {
        let Some(id) = self.subject(world) else { return Ok(Vec::new()) };
        let mut complaints = Vec::new();
        if let Some(rule) = &self.events {
            complaints.extend(said::in_events(rule, &id, lab).await?);
        }
        let Some(live) = world.get(&id) else {
            // Its events outlive it.
            let needs_it =
                self.reason.is_some() || self.message.is_some() || self.inventory.is_some() || self.history.is_some();
            complaints.extend(needs_it.then(|| Complaint::new(Cause::Missing, format!("{id} does not exist"), &id)));
            return Ok(complaints);
        };
        complaints.extend(self.reason.as_ref().and_then(|reason| said::as_reason(reason, live)));
        complaints.extend(self.message.as_ref().and_then(|rule| said::in_conditions(rule, live)));
        complaints.extend(self.history.as_ref().and_then(|wanted| history::check(wanted, live, world)));
        if let Some(inventory) = &self.inventory {
            complaints.extend(inventory.check(live, world, lab).await?);
        }
        Ok(complaints)
    }

    async fn about_objects(&self, lab: &Lab, world: &World) -> Result<Vec<Complaint>> {
        let mut lost = Vec::new();
        for holder in lab.recorder.resolve_all(&self.intact).await? {
            if !lab.canaries.read(&holder, world).await? {
                lost.push(holder);
            }
        }
        let live = || world.all().map(Object::id).collect();
        let mut complaints = vec![
            objects::exist(expand(&self.exists, live, lab).await?, world),
            objects::are_gone(expand(&self.gone, live, lab).await?, world),
            objects::are_terminating(expand(&self.terminating, live, lab).await?, world),
            Complaint::of_each(Cause::DataLost, lost, world, |objects| format!("the data in {objects} is lost")),
        ];
        if let Some(cel) = &self.cel {
            complaints.extend(expand([&cel.object], live, lab).await?.iter().map(|id| cel.check(id, world)));
        }
        let ever_live = || lab.journal().read().history.changes().map(|(.., object)| object.id()).collect();
        let survivors = expand(&self.survives, ever_live, lab).await?;
        complaints.push(objects::survive(survivors, world, &lab.journal().read().history));
        Ok(complaints.into_iter().flatten().collect())
    }
}

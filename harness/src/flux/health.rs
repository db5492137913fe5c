//! Health as a Kustomization judges it: kstatus, Flux's own rule for Jobs, and `healthCheckExprs`.

use std::time::SystemTime;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::model::expression::Predicate;
use crate::model::kstatus::{self, Health, Status};
use crate::model::object::{Kind, Object, group_of};

/// CEL for the health of one kind, as in a Kustomization's `healthCheckExprs`. The object's top-level fields
/// are the variables.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Expressions {
    /// Only its group counts.
    api_version: String,
    /// Every kind of the group if left out.
    #[serde(default)]
    kind: String,
    /// Asked first.
    in_progress: Option<String>,
    /// Asked second.
    failed: Option<String>,
    /// Asked last. If none is true, the object is in progress.
    current: String,
}

/// How the health of each kind is decided.
#[derive(Default)]
pub struct HealthRules {
    rules: Vec<Rule>,
}

struct Rule {
    group: String,
    kind: String,
    /// In the order in which they are asked, each with its source.
    tests: Vec<(Status, String, Predicate)>,
}

impl HealthRules {
    pub fn new(expressions: &[Expressions]) -> Result<Self, String> {
        let mut rules: Vec<Rule> = Vec::new();
        for entry in expressions {
            let rule = Rule::compile(entry)?;
            if rules.iter().any(|other| (&other.group, &other.kind) == (&rule.group, &rule.kind)) {
                return Err(format!("there are two sets of expressions for {} {}", entry.api_version, entry.kind));
            }
            rules.push(rule);
        }
        Ok(Self { rules })
    }

    /// An error says why the owner's expressions cannot be evaluated.
    pub fn of(owner: &Object) -> Result<Self, String> {
        let entries = owner.items("/spec/healthCheckExprs").iter().map(Expressions::deserialize);
        Self::new(&entries.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?)
    }

    /// What the expressions say, if there are any for this kind.
    pub fn by_expression(&self, object: &Object) -> Option<Health> {
        let id = object.id();
        let find = |kind: &str| self.rules.iter().find(|rule| rule.group == id.group && rule.kind == kind);
        Some(find(&id.kind).or_else(|| find("")).filter(|_| !id.kind.is_empty())?.judge(object))
    }

    pub fn health(&self, object: Option<&Object>, now: SystemTime) -> Health {
        match object {
            None => kstatus::of(&Value::Null, now),
            Some(job) if job.is(Kind::JOB) => job_health(job),
            Some(object) => self.by_expression(object).unwrap_or_else(|| kstatus::of(object, now)),
        }
    }
}

impl Rule {
    fn compile(entry: &Expressions) -> Result<Self, String> {
        let optional = [(Status::InProgress, &entry.in_progress), (Status::Failed, &entry.failed)];
        let given = optional.into_iter().filter_map(|(status, source)| Some((status, source.as_ref()?)));
        let given = given.filter(|(_, source)| !source.is_empty()).chain([(Status::Current, &entry.current)]);
        let tests = given.map(|(status, source)| match Predicate::compile(source) {
            Ok(predicate) => Ok((status, source.trim().into(), predicate)),
            Err(error) => Err(format!("`{source}` is not CEL that can run: {error}")),
        });
        let group = group_of(&entry.api_version).into();
        Ok(Self { group, kind: entry.kind.clone(), tests: tests.collect::<Result<_, _>>()? })
    }

    fn judge(&self, object: &Value) -> Health {
        let generations =
            object["status"]["observedGeneration"].as_i64().zip(object["metadata"]["generation"].as_i64());
        if let Some((observed, generation)) = generations.filter(|(observed, generation)| observed != generation) {
            return Status::InProgress.because(format!("its status is of generation {observed}, not {generation}"));
        }
        let fields = || object.as_object().into_iter().flatten().map(|(name, field)| (name.as_str(), field));
        let decided = self.tests.iter().find_map(|(status, source, predicate)| match predicate.holds(fields()) {
            Ok(holds) => holds.then(|| status.because(format!("`{source}` is true"))),
            Err(error) => Some(Status::Unknown.because(format!("`{source}` {error}"))),
        });
        decided.unwrap_or_else(|| Status::InProgress.because("none of its expressions is true"))
    }
}

/// kstatus is content once a Job has started. Flux waits for its end, unless it is suspended.
fn job_health(job: &Object) -> Health {
    if job["spec"]["suspend"] == true {
        return Status::Current.because("the job is suspended");
    }
    let ended = job.conditions().find_map(|condition| match (condition.kind, condition.status) {
        ("Complete", "True") => Some(Status::Current.because("the job is complete")),
        ("Failed", "True") => Some(Status::Failed.because(format!("the job has failed: {}", condition.message))),
        _ => None,
    });
    ended.unwrap_or_else(|| Status::InProgress.because("the job has not ended"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const WIDGETS: &str = "
      - {apiVersion: example.com/v2, kind: Widget, inProgress: status.busy, failed: status.broken, current: status.up}
      - {apiVersion: example.com/v1, current: \"status.?phase.orValue('').lowerAscii() == 'up'\"}";

    fn judge(expressions: &str) -> Result<HealthRules, String> {
        HealthRules::new(&crate::model::yaml::parse::<Vec<Expressions>>(expressions).unwrap())
    }

    #[rstest]
    #[case("Widget", "{busy: true, broken: true, up: true}", Status::InProgress)]
    #[case("Widget", "{busy: false, broken: true, up: true}", Status::Failed)]
    #[case("Widget", "{busy: false, broken: false, up: true}", Status::Current)]
    #[case("Widget", "{busy: false, broken: false, up: false}", Status::InProgress)]
    #[case::stale("Widget", "{observedGeneration: 1, busy: false, broken: false, up: true}", Status::InProgress)]
    #[case::textual("Widget", "{observedGeneration: '1', busy: false, broken: false, up: true}", Status::Current)]
    #[case::missing_field("Widget", "{up: true}", Status::Unknown)]
    #[case::not_a_boolean("Widget", "{busy: 1}", Status::Unknown)]
    #[case::whole_group("Gadget", "{phase: UP, conditions: [{type: Stalled, status: 'True'}]}", Status::Current)]
    #[case::whole_group("Gadget", "{}", Status::InProgress)]
    fn asks_in_fluxs_order(#[case] kind: &str, #[case] status: &str, #[case] expected: Status) {
        let object =
            format!("{{apiVersion: example.com/v1, kind: {kind}, metadata: {{generation: 2}}, status: {status}}}");
        let health =
            judge(WIDGETS).unwrap().health(Some(&crate::model::yaml::parse(&object).unwrap()), SystemTime::now());
        assert_eq!(health.status, expected, "{health}");
    }

    #[rstest]
    #[case("status: {startTime: now}", Status::InProgress)]
    #[case("spec: {suspend: true}", Status::Current)]
    #[case("status: {conditions: [{type: Complete, status: 'True'}]}", Status::Current)]
    #[case("status: {conditions: [{type: Failed, status: 'True'}]}", Status::Failed)]
    fn a_job_has_to_end(#[case] fields: &str, #[case] expected: Status) {
        let job = crate::model::yaml::parse(&format!("{{apiVersion: batch/v1, kind: Job, {fields}}}")).unwrap();
        assert_eq!(HealthRules::default().health(Some(&job), SystemTime::now()).status, expected);
    }

    #[rstest]
    #[case("[{apiVersion: a/v1, current: '1 +'}]", "`1 +` is not CEL")]
    #[case("[{apiVersion: a/v1, kind: A, current: x}, {apiVersion: a/v2, kind: A, current: x}]", "two sets")]
    fn refuses_what_flux_refuses(#[case] expressions: &str, #[case] expected: &str) {
        assert!(judge(expressions).err().unwrap().contains(expected));
    }
}

//! A scenario as data, so that faults can be put in and steps taken out.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Map, Value, json};

use crate::judge::invariants;
use crate::model::format::ScenarioFormat;
use crate::run::{Player, Recording, Reuse};
use crate::scenario::{self, Scenario, layout};

/// Longer than any run.
const HELD_RETRIES: &str = "1h";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    /// The top-level keys that change how the steps play.
    pub setting: Map<String, Value>,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub step: Value,
    pub role: Role,
}

/// Why a step is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Workload,
    /// It belongs to the added fault that these words describe.
    Fault(String),
    /// It compares the end state with the one that the workload has without faults.
    Comparison,
}

impl Line {
    /// The value of the step, if it is of this kind.
    pub fn of_kind(&self, kind: &str) -> Option<&Value> {
        self.step.get(kind)
    }
}

impl Draft {
    /// Without its expectations, which an added fault may rightly upset.
    pub fn of(scenario: &Scenario) -> Result<Self> {
        let (mut setting, steps) = scenario.as_written()?;
        setting.retain(|key, _| ["needs", "namespaces", "retryDelay"].contains(&key.as_str()));
        let line = |mut step: Value| {
            if let Some(fault) = step.get_mut("inject") {
                fault["fires"] = "optional".into();
            }
            if let Some(command) = step.get_mut("run").and_then(Value::as_object_mut) {
                // What it describes may be among the expectations that are left out.
                command.remove("describes");
                // A workload in format 1 may have a check with the id of a newer invariant.
                if let Some(id) =
                    command.get_mut("id").filter(|id| invariants(ScenarioFormat::NEWEST).any(|it| **id == it.id))
                {
                    *id = format!("own-{}", id.as_str().unwrap_or_default()).into();
                }
            }
            Line { step, role: Role::Workload }
        };
        Ok(Self { setting, lines: steps.into_iter().filter(|step| step.get("expect").is_none()).map(line).collect() })
    }

    /// The next step then always comes before Flux's retry, instead of racing it.
    #[must_use]
    pub fn holding_retries(mut self) -> Self {
        self.setting.entry("retryDelay").or_insert(HELD_RETRIES.into());
        self
    }

    #[must_use]
    pub fn without_faults(&self) -> Self {
        let lines = self.lines.iter().filter(|line| !matches!(line.role, Role::Fault(_))).cloned().collect();
        Self { lines, setting: self.setting.clone() }
    }

    /// With each fault replaced by one that makes the reconciles of its step do nothing at all.
    ///
    /// Flux only promises to reach the latest commit. What differs in this run too is no bug of a fault's making.
    #[must_use]
    pub fn merely_late(&self) -> Self {
        let mut late = Self { setting: self.setting.clone(), lines: Vec::new() };
        let (mut is_faulty, mut begun) = (false, HashSet::new());
        for line in &self.lines {
            if let Role::Fault(words) = &line.role {
                is_faulty |= begun.insert(words);
            } else if is_faulty && line.of_kind("commit").is_none() {
                let name = self.unused_fault_name(late.lines.len());
                // After a corrupt or a missing download, Flux would try again within a second.
                let inject = json!({"inject": {"name": name, "fires": "optional", "download": "cut"}});
                let own = |step| Line { step, role: Role::Workload };
                late.lines.extend([own(inject), line.clone(), own(json!({"lift": name}))]);
                is_faulty = false;
            } else {
                late.lines.push(line.clone());
            }
        }
        late
    }

    /// The words for each added fault, in order.
    pub fn faults(&self) -> Vec<&str> {
        let words = self.lines.iter().filter_map(|line| match &line.role {
            Role::Fault(words) => Some(words.as_str()),
            _ => None,
        });
        words.unique().collect_vec()
    }

    /// Whether a fault is a hold and its lift, with nothing that pins what happens next.
    pub fn has_a_bare_hold(&self) -> bool {
        self.faults().into_iter().any(|words| {
            let own: Vec<_> = self.lines.iter().filter(|line| line.role == Role::Fault(words.into())).collect();
            matches!(own[..], [inject, _lift] if inject.step["inject"]["api"]["action"] == "hold")
        })
    }

    /// Each `number` has a name of its own.
    pub fn unused_fault_name(&self, number: usize) -> String {
        let is_taken = |name: &String| self.lines.iter().any(|line| line.step["inject"]["name"] == **name);
        let names = (1..=usize::MAX).map(|n| if n == 1 { "fault".into() } else { format!("fault-{n}") });
        names.filter(|name| !is_taken(name)).nth(number).unwrap_or_default()
    }

    pub fn text(&self, title: &str) -> Result<String> {
        layout::scenario(title, &self.setting, self.lines.iter().map(|line| &line.step))
    }

    /// Read from its text, so that what runs is exactly what a finding would hold.
    pub fn scenario(&self, title: &str) -> Result<Scenario> {
        Ok(scenario::from_text("scenario.yaml".into(), &self.text(title)?)?)
    }

    pub async fn play(&self, player: &Player, reuse: Reuse) -> Result<Recording> {
        player.play(self.scenario("A plan")?, reuse).await
    }
}

#[cfg(test)]
impl Draft {
    pub fn example(steps: Value) -> Self {
        let steps: Vec<Value> = serde_json::from_value(steps).unwrap();
        Self { lines: steps.into_iter().map(|step| Line { step, role: Role::Workload }).collect(), ..Self::default() }
    }

    pub fn steps(&self) -> Value {
        self.lines.iter().map(|line| line.step.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_scenario_of_the_catalogue_is_written_back_with_the_same_steps() {
        for original in crate::scenario::catalogue::select(&[]).unwrap() {
            let draft = Draft::of(&original).unwrap();
            let copy = draft.scenario("A copy").unwrap_or_else(|error| panic!("{}: {error:#}", original.name));
            assert_eq!(Draft::of(&copy).unwrap(), draft, "{}", original.name);
            let summaries = |scenario: &Scenario| -> Vec<_> {
                scenario.steps.iter().map(|(_, step)| step.summary()).filter(|it| !it.starts_with("expect")).collect()
            };
            assert_eq!(summaries(&copy), summaries(&original));
            assert_eq!(copy.known().count(), 0);
        }
    }

    #[test]
    fn a_late_flux_misses_only_the_step_in_which_the_fault_began() {
        let mut draft = Draft::example(json!([
            {"inject": {"name": "fault"}}, {"reconcile": "a"}, {"reconcile": "b"}, {"kill": "kustomize"}, {"lift": "fault"}
        ]));
        for position in [0, 3, 4] {
            draft.lines[position].role = Role::Fault("it breaks".into());
        }
        let inject = json!({"inject": {"name": "fault-2", "fires": "optional", "download": "cut"}});
        let expected = json!([inject, {"reconcile": "a"}, {"lift": "fault-2"}, {"reconcile": "b"}]);
        assert_eq!(draft.merely_late().steps(), expected);
        assert_eq!(draft.without_faults().steps(), json!([{"reconcile": "a"}, {"reconcile": "b"}]));
        assert_eq!(draft.faults(), ["it breaks"]);
    }
}

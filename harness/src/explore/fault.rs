//! The faults that the search adds, and the steps that play them.

use std::fmt;

use serde_json::{Value, json};

use super::draft::{Draft, Line, Role};
use super::site::{Address, Watch};
use crate::history::Actor;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    pub target: Target,
    /// The position of the step after which it is lifted.
    pub until: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Request(Address, Effect),
    Watch(Watch),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Respond(u16),
    LoseReply,
    KillBefore,
    KillAfter,
    /// The scenario moves on while the request waits.
    Hold,
    /// The same, and then its sender dies. So the controller comes back to a later commit.
    HoldAndKill,
}

impl Fault {
    pub fn step(&self) -> usize {
        match &self.target {
            Target::Request(address, _) => address.step,
            Target::Watch(watch) => watch.step,
        }
    }

    /// What sort of fault it is, for tallies.
    pub fn sort(&self) -> &'static str {
        match self.target {
            Target::Request(_, Effect::Respond(_)) => "error status",
            Target::Request(_, Effect::LoseReply) => "lost reply",
            Target::Request(_, Effect::KillBefore | Effect::KillAfter) => "kill",
            Target::Request(_, Effect::Hold) => "held request",
            Target::Request(_, Effect::HoldAndKill) => "held request and kill",
            Target::Watch(_) => "stalled watch",
        }
    }

    fn injection(&self, name: &str) -> Value {
        let (key, from, mut fault) = match &self.target {
            Target::Watch(watch) => ("stallWatch", watch.from, json!({"kind": watch.kind})),
            Target::Request(address, effect) => ("api", address.from, api(address, *effect)),
        };
        if from != Actor::default() {
            fault["from"] = json!(from);
        }
        json!({"inject": {"name": name, key: fault}})
    }

    fn ending(&self, name: &str) -> Vec<Value> {
        let lift = json!({"lift": name});
        match &self.target {
            Target::Request(Address { from, .. }, Effect::HoldAndKill) => {
                vec![json!({"kill": from}), json!({"restart": {"controller": from}}), lift]
            }
            _ => vec![lift],
        }
    }
}

fn api(address: &Address, effect: Effect) -> Value {
    let mut api = json!({"verb": address.verb, "object": address.object.to_string(), "times": 1});
    if let Some(text) = &address.containing {
        api["containing"] = json!(text);
    }
    if address.nth > 1 {
        api["nth"] = json!(address.nth);
    }
    match effect {
        Effect::Respond(status) => api["respond"] = json!(status),
        Effect::LoseReply => api["action"] = json!("lose-reply"),
        Effect::KillBefore => api["action"] = json!("kill-before"),
        Effect::KillAfter => api["action"] = json!("kill-after"),
        Effect::Hold | Effect::HoldAndKill => api["action"] = json!("hold"),
    }
    api
}

/// Completes a sentence after "when".
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Address { from, verb, object, containing, nth, .. }, effect) = match &self.target {
            Target::Watch(Watch { from, kind, .. }) => return write!(f, "{from}'s watch of {kind} stalls"),
            Target::Request(address, effect) => (address, effect),
        };
        let which = containing.iter().map(|text| format!(" with \"{text}\""));
        let which: String = which.chain((*nth > 1).then(|| format!(" (number {nth})"))).collect();
        let request = format!("{verb} of {object}{which}");
        match effect {
            Effect::Respond(status) => write!(f, "{from}'s {request} is answered with {status}"),
            Effect::LoseReply => write!(f, "the reply to {from}'s {request} is lost"),
            Effect::KillBefore => write!(f, "{from} dies before its {request}"),
            Effect::KillAfter => write!(f, "{from} dies after its {request}"),
            Effect::Hold => write!(f, "{from}'s {request} is overtaken by the next step"),
            Effect::HoldAndKill => write!(f, "{from} dies before its {request}, and is back only after the next step"),
        }
    }
}

impl Draft {
    /// The positions in `faults` are those of this draft's steps.
    #[must_use]
    pub fn with_faults(&self, faults: &[Fault]) -> Self {
        let named: Vec<_> = faults.iter().enumerate().map(|(n, fault)| (fault, self.unused_fault_name(n))).collect();
        let line = |fault: &Fault, step| Line { step, role: Role::Fault(fault.to_string()) };
        let mut lines = Vec::new();
        for (position, own) in self.lines.iter().enumerate() {
            let beginning = named.iter().filter(|(fault, _)| fault.step() == position);
            lines.extend(beginning.map(|(fault, name)| line(fault, fault.injection(name))));
            lines.push(own.clone());
            for (fault, name) in named.iter().filter(|(fault, _)| fault.until == position) {
                lines.extend(fault.ending(name).into_iter().map(|step| line(fault, step)));
            }
        }
        Self { lines, setting: self.setting.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::history::Verb;
    use crate::history::fixture::map;

    #[test]
    fn a_held_request_waits_through_the_next_step_and_dies_with_its_sender() {
        let address =
            Address { step: 0, from: Actor::Kustomize, verb: Verb::Apply, object: map("a"), containing: None, nth: 2 };
        let fault = Fault { target: Target::Request(address, Effect::HoldAndKill), until: 1 };
        let draft = Draft::example(json!([{"reconcile": "a"}, {"reconcile": "b"}, {"reconcile": "c"}]));
        let api = json!({"verb": "apply", "object": "ConfigMap/app/a", "nth": 2, "times": 1, "action": "hold"});
        let expected = json!([
            {"inject": {"name": "fault", "api": api}},
            {"reconcile": "a"},
            {"reconcile": "b"},
            {"kill": "kustomize"},
            {"restart": {"controller": "kustomize"}},
            {"lift": "fault"},
            {"reconcile": "c"},
        ]);
        let faulty = draft.with_faults(&[fault]);
        assert_eq!(faulty.steps(), expected);
        assert_eq!(faulty.without_faults(), draft);
        faulty.scenario("It is valid").unwrap();
    }
}

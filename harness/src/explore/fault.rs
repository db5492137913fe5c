//! The faults that the search adds, and the steps that play them.

use std::fmt;

use serde_json::{Value, json};

use super::draft::{Draft, Line, Role};
use super::site::{Address, Watch};
use crate::model::history::{Actor, Verb};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Fault {
    pub target: Target,
    /// The position of the step after which it is lifted.
    pub until: usize,
    /// Flux then gets its retry, since the scenario cannot go on without what this step creates.
    pub is_retried: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Request(Address, Effect),
    Watch(Watch),
    /// A controller begins its next reconcile before it has heard of its own last write.
    Lag {
        last_write: Address,
        next_request: Address,
    },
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
            Target::Request(address, _) | Target::Lag { last_write: address, .. } => address.step,
            Target::Watch(watch) => watch.step,
        }
    }

    /// The verb that it strikes at and what it does, if it is about one request.
    pub fn request(&self) -> Option<(Verb, Effect)> {
        match &self.target {
            Target::Request(address, effect) => Some((address.verb, *effect)),
            Target::Watch(_) | Target::Lag { .. } => None,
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
            Target::Lag { .. } => "lagging cache",
        }
    }

    fn injection(&self, name: &str) -> Value {
        match &self.target {
            Target::Watch(Watch { from, kind, .. }) => stall(name, *from, kind),
            Target::Request(address, effect) => disturb(name, address, *effect),
            Target::Lag { last_write, .. } => disturb(name, last_write, Effect::Hold),
        }
    }

    fn ending(&self, name: &str) -> Vec<Value> {
        let lift = |name: &str| json!({"lift": name});
        let mut steps = match &self.target {
            Target::Request(Address { from, .. }, Effect::HoldAndKill) => {
                vec![json!({"kill": from}), json!({"restart": {"controller": from}}), lift(name)]
            }
            // The next reconcile reads its cache, and then waits until that has caught up.
            Target::Lag { last_write, next_request } => {
                let (lag, pause) = (format!("{name}-lag"), format!("{name}-pause"));
                let mut wait = disturb(&pause, next_request, Effect::Hold);
                wait["inject"]["fires"] = "optional".into();
                vec![stall(&lag, last_write.from, &last_write.object.kind), wait, lift(name), lift(&lag), lift(&pause)]
            }
            _ => vec![lift(name)],
        };
        steps.extend(self.is_retried.then(|| json!({"reconcileAll": {}})));
        steps
    }
}

fn inject(name: &str, from: Actor, key: &str, mut fault: Value) -> Value {
    if from != Actor::default() {
        fault["from"] = json!(from);
    }
    json!({"inject": {"name": name, key: fault}})
}

fn stall(name: &str, from: Actor, kind: &str) -> Value {
    inject(name, from, "stallWatch", json!({"kind": kind}))
}

fn disturb(name: &str, address: &Address, effect: Effect) -> Value {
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
    inject(name, address.from, "api", api)
}

/// Completes a sentence after "when".
impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Address { from, verb, object, containing, nth, .. }, effect) = match &self.target {
            Target::Watch(Watch { from, kind, .. }) => return write!(f, "{from}'s watch of {kind} stalls"),
            Target::Lag { last_write: Address { from, object, .. }, .. } => {
                return write!(f, "{from} reconciles again before it has heard of its own last write to {object}");
            }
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
    use crate::flux::story::map;

    #[test]
    fn a_held_request_waits_through_the_next_step_and_dies_with_its_sender() {
        let address =
            Address { step: 0, from: Actor::Kustomize, verb: Verb::Apply, object: map("a"), containing: None, nth: 2 };
        let fault = |effect| Fault { target: Target::Request(address.clone(), effect), until: 1, is_retried: false };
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
        let faulty = draft.with_faults(&[fault(Effect::HoldAndKill)]);
        assert_eq!(faulty.steps(), expected);
        assert_eq!(faulty.without_faults(), draft);
        assert!(!faulty.has_a_bare_hold() && draft.with_faults(&[fault(Effect::Hold)]).has_a_bare_hold());
        faulty.scenario("It is valid").unwrap();
    }
}

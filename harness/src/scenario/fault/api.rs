//! `api`: the proxy interferes with matching requests.

use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;
use http::StatusCode;
use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::{Fault, Lift, lift_by};
use crate::lab::Lab;
use crate::lab::proxy::{Effect, Hook, Rule};
use crate::model::history::{Actor, Request, Verb};
use crate::model::object::ObjectPattern;
use crate::model::text::Span;
use crate::model::version::Controller;
use crate::scenario::Problem;

/// Interferes with requests to the API server, in exactly one way: `respond`, `delay` or `action`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Api {
    /// The controller whose requests are affected.
    #[serde(default)]
    from: Actor,
    /// Any verb if left out.
    verb: Option<Verb>,
    /// Any object if left out.
    object: Option<ObjectPattern>,
    /// Text that the request's body has to contain, such as `inventory` for one of the status writes.
    containing: Option<String>,
    /// The first match to interfere with, counted from 1.
    nth: Option<NonZeroU32>,
    /// How many matches to interfere with. Without it, all of them until the fault is lifted.
    times: Option<NonZeroU32>,
    /// Answers with this status. The API server never sees the request.
    #[schemars(range(min = 400, max = 599))]
    respond: Option<u16>,
    /// Passes the request on after this time.
    delay: Option<Span>,
    action: Option<Action>,
}

/// What to do with a request other than to answer or delay it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Action {
    /// The API server carries out the request, and the reply is lost.
    LoseReply,
    /// The request waits until the fault is lifted, while the scenario goes on. It is lost if its sender dies first.
    Hold,
    /// The controller is killed, and the request is lost. The controller comes back.
    KillBefore,
    /// The API server carries out the request, and the controller is killed before the reply. The controller comes
    /// back.
    KillAfter,
}

impl Api {
    fn matches(&self, request: &Request, body: &[u8]) -> bool {
        request.actor == self.from
            && self.verb.is_none_or(|verb| verb == request.verb)
            && self.object.as_ref().is_none_or(|pattern| pattern.matches(&request.object))
            && self.containing.as_ref().is_none_or(|text| String::from_utf8_lossy(body).contains(text))
    }

    fn effect(&self, lab: &Lab, lifted: &CancellationToken) -> Result<Effect> {
        Ok(match (self.action, self.delay) {
            (Some(Action::LoseReply), _) => Effect::LoseReply,
            (Some(Action::Hold), _) => Effect::Hold(lifted.clone()),
            (Some(Action::KillBefore), _) => Effect::Before(self.kill(lab)),
            (Some(Action::KillAfter), _) => Effect::After(self.kill(lab)),
            (None, Some(delay)) => Effect::Delay(delay.0),
            (None, None) => Effect::Respond(StatusCode::from_u16(self.respond.unwrap_or_default())?),
        })
    }

    fn kill(&self, lab: &Lab) -> Hook {
        // Weak, since the lab's own proxy keeps the hook.
        let (controllers, controller) = (Arc::downgrade(&lab.controllers), self.from.controller());
        let activity = lab.activity.clone();
        Arc::new(move || {
            let (target, activity) = (controllers.upgrade().zip(controller), activity.clone());
            Box::pin(async move {
                if let Some((controllers, controller)) = target {
                    controllers
                        .kill(controller, false)
                        .await
                        .inspect_err(|error| activity.raise(format!("{error:#}")))?;
                }
                Ok(())
            })
        })
    }

    fn kills(&self) -> bool {
        matches!(self.action, Some(Action::KillBefore | Action::KillAfter))
    }
}

impl Fault for Api {
    fn summary(&self) -> String {
        let effect = match (self.action, self.delay) {
            (Some(Action::LoseReply), _) => "lose the reply to".into(),
            (Some(Action::Hold), _) => "hold".into(),
            (Some(Action::KillBefore), _) => "kill before".into(),
            (Some(Action::KillAfter), _) => "kill after".into(),
            (None, Some(delay)) => format!("delay by {delay}"),
            (None, None) => format!("answer {} to", self.respond.unwrap_or_default()),
        };
        let verb = self.verb.map_or("any request".into(), |verb| verb.to_string());
        let object = self.object.as_ref().map(|object| format!(" of {object}")).unwrap_or_default();
        format!("{effect} {}'s {verb}{object}", self.from)
    }

    fn validate(&self) -> Result<(), Problem> {
        let ways = [self.respond.is_some(), self.delay.is_some(), self.action.is_some()];
        if ways.iter().filter(|given| **given).count() != 1 {
            return Err(Problem::new("`api` takes exactly one of `respond`, `delay` and `action`").at("api"));
        }
        if self.respond.is_some_and(|status| !(400..600).contains(&status)) {
            return Err(Problem::new("`respond` is an error status, from 400 to 599").at("respond"));
        }
        if self.from == Actor::Admin || (self.kills() && self.from.controller().is_none()) {
            let problem = Problem::new(format!("this fault cannot be aimed at the {}", self.from)).at("from");
            return Err(problem.help("use `kustomize`, `source` or `helm`"));
        }
        Ok(())
    }

    fn victim(&self) -> Option<Controller> {
        self.from.controller()
    }

    fn inject(&self, name: String, lab: Arc<Lab>) -> BoxFuture<'_, Result<Lift>> {
        Box::pin(async move {
            let (fault, lifted, rules) = (self.clone(), CancellationToken::new(), lab.proxy.rules().clone());
            // A controller that is killed at every attempt would never settle.
            let times = self.times.or(self.kills().then_some(NonZeroU32::MIN));
            let rule = Rule::new(&name, self.effect(&lab, &lifted)?, move |request, body| fault.matches(request, body));
            rules.add(rule.occurrences(self.nth, times));
            Ok(lift_by(move || {
                rules.remove(&name);
                lifted.cancel();
            }))
        })
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::flux::story::map;

    #[rstest]
    #[case("{}", true)]
    #[case("{from: source}", false)]
    #[case("{verb: apply, object: ConfigMap/app/*, containing: needle}", true)]
    #[case("{verb: dry-run}", false)]
    #[case("{object: ConfigMap/app/b}", false)]
    #[case("{containing: thread}", false)]
    fn matches_by_actor_verb_object_and_body(#[case] fault: &str, #[case] expected: bool) {
        let fault: Api = crate::model::yaml::parse(fault).unwrap();
        assert_eq!(fault.matches(&Request::new(Actor::Kustomize, Verb::Apply, map("a")), b"a needle"), expected);
    }
}

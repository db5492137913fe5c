//! Which requests a fault interferes with, and how.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::model::history::Request;

pub type Hook = Arc<dyn Fn() -> BoxFuture<'static, Result<()>> + Send + Sync>;
pub type Rewrite = Arc<dyn Fn(Bytes) -> BoxFuture<'static, Result<Bytes>> + Send + Sync>;
pub type Matcher = Box<dyn Fn(&Request, &[u8]) -> bool + Send>;

#[derive(Clone)]
pub enum Effect {
    /// Answers in the API server's place.
    Respond(http::StatusCode),
    /// Passes the request on and drops the reply.
    LoseReply,
    Delay(Duration),
    /// Keeps the request until the token is cancelled.
    Hold(CancellationToken),
    /// Runs the hook in place of the request.
    Before(Hook),
    /// Passes the request on, then runs the hook in place of the reply.
    After(Hook),
    /// Passes the request on with another body.
    Rewrite(Rewrite),
    /// Changes nothing, but takes the credit if the API server answers with this status.
    Witness(http::StatusCode),
}

pub struct Rule {
    fault: String,
    matches: Matcher,
    effect: Effect,
    /// How many more matches pass untouched.
    skip: u32,
    /// How many matches after those it takes; all of them if `None`.
    remaining: Option<u32>,
}

impl Rule {
    pub fn new(fault: &str, effect: Effect, matches: impl Fn(&Request, &[u8]) -> bool + Send + 'static) -> Self {
        Self { fault: fault.into(), matches: Box::new(matches), effect, skip: 0, remaining: None }
    }

    #[must_use]
    pub fn occurrences(self, nth: Option<NonZeroU32>, times: Option<NonZeroU32>) -> Self {
        Self { skip: nth.map_or(0, |nth| nth.get() - 1), remaining: times.map(NonZeroU32::get), ..self }
    }
}

#[derive(Clone, Default)]
pub struct Rules(Arc<Mutex<Vec<Rule>>>);

impl Rules {
    pub fn add(&self, rule: Rule) {
        self.0.lock().push(rule);
    }

    pub fn remove(&self, fault: &str) {
        self.0.lock().retain(|rule| rule.fault != fault);
    }

    /// The request that a fault last took does not count after all.
    pub(super) fn give_back(&self, fault: &str) {
        for rule in self.0.lock().iter_mut().filter(|rule| rule.fault == fault) {
            rule.remaining = rule.remaining.map(|remaining| remaining + 1);
        }
    }

    /// Every rule counts the request. The oldest one that is due takes it.
    pub(super) fn take(&self, request: &Request, body: &[u8]) -> Option<(String, Effect)> {
        let mut taken = None;
        for rule in self.0.lock().iter_mut().filter(|rule| (rule.matches)(request, body)) {
            if rule.skip > 0 {
                rule.skip -= 1;
            } else if taken.is_none() && rule.remaining != Some(0) {
                rule.remaining = rule.remaining.map(|remaining| remaining - 1);
                taken = Some((rule.fault.clone(), rule.effect.clone()));
            }
        }
        taken
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::flux::story::map;
    use crate::model::history::{Actor, Verb};

    #[rstest]
    #[case(0, 0, "xxxxx")]
    #[case(0, 1, "x....")]
    #[case(3, 0, "..xxx")]
    #[case(2, 2, ".xx..")]
    fn counts_only_matches(#[case] nth: u32, #[case] times: u32, #[case] expected: &str) {
        let rules = Rules::default();
        let rule = Rule::new("f", Effect::LoseReply, |request, _| request.verb == Verb::Delete);
        rules.add(rule.occurrences(NonZeroU32::new(nth), NonZeroU32::new(times)));
        let send = |verb| rules.take(&Request::new(Actor::Kustomize, verb, map("a")), b"").is_some();
        let hits = (0..5).map(|_| if !send(Verb::Get) && send(Verb::Delete) { 'x' } else { '.' });
        assert_eq!(hits.collect::<String>(), expected);
    }

    proptest::proptest! {
        #![proptest_config(crate::model::properties::seeded())]

        #[test]
        fn a_rule_takes_exactly_its_occurrences(matching: Vec<bool>, nth in 1..9u32, times in 0..9u32) {
            let (rules, request) = (Rules::default(), Request::new(Actor::Kustomize, Verb::Get, map("a")));
            let rule = Rule::new("f", Effect::LoseReply, |_, body| body == [1]);
            rules.add(rule.occurrences(NonZeroU32::new(nth), NonZeroU32::new(times)));
            let taken = (0..matching.len()).filter(|at| rules.take(&request, &[matching[*at].into()]).is_some());
            let matches = (0..matching.len()).filter(|at| matching[*at]).skip(nth as usize - 1);
            let limit = if times == 0 { usize::MAX } else { times as usize };
            proptest::prop_assert!(taken.eq(matches.take(limit)));
        }
    }
}

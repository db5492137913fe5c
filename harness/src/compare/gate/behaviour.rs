//! Where the candidate's runs part from the baseline's, in anything that a user can see.
//!
//! A difference counts only if it repeats. Where the baseline disagrees with itself, it is chance.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;

use itertools::Itertools;
use serde_json::Value;

use crate::judge::behaviour::{Aspect, State};
use crate::results::RunResult;

/// A step may cost this many times as many requests, and `SPARE_REQUESTS` more, before that is a difference.
const REQUEST_FACTOR: f64 = 1.25;
const SPARE_REQUESTS: f64 = 3.0;

/// One aspect of one object in which the baseline agrees with itself, and the candidate does not agree with it.
#[derive(Debug, PartialEq)]
pub struct Divergence<'a> {
    at: &'a str,
    pub object: &'a str,
    pub aspect: &'a Aspect,
    before: Option<&'a Value>,
    after: Option<&'a Value>,
    /// In how many of the candidate's runs.
    pub times: usize,
}

/// One run, as far as it has been read.
#[derive(Default)]
struct Reading<'a> {
    lasting: HashMap<&'a str, HashMap<&'a Aspect, &'a Value>>,
    current: Option<&'a State>,
}

/// Each only at the first step that shows it. Of an object that only one side has, only that is told.
pub fn divergences<'a>(baseline: &'a [RunResult], candidate: &'a [RunResult]) -> Vec<Divergence<'a>> {
    let runs = baseline.iter().chain(candidate).map(|run| run.states.as_deref().unwrap_or_default()).collect_vec();
    let mut readings = runs.iter().map(|_| Reading::default()).collect_vec();
    let (mut found, mut told, mut one_sided) = (Vec::new(), HashSet::new(), HashSet::new());
    for position in 0.. {
        let states = runs.iter().map(|states| states.get(position)).collect::<Option<Vec<_>>>();
        // A run that was cut short goes on with other steps.
        let Some(states) = states.filter(|states| states.iter().map(|state| &state.at).all_equal()) else { break };
        readings.iter_mut().zip(&states).for_each(|(reading, state)| reading.advance(state));

        let mut ends_differently = HashSet::new();
        let changes = states.iter().flat_map(|state| &state.changes);
        let cells = changes.flat_map(|(object, aspects)| aspects.keys().map(move |aspect| (aspect, object.as_str())));
        for (aspect, object) in cells.collect::<BTreeSet<_>>() {
            let exists = readings.iter().map(|reading| reading.value(object, &Aspect::Exists));
            if one_sided.contains(object)
                || (*aspect != Aspect::Exists && aspect.lasts() && !exists.clone().all_equal())
            {
                continue;
            }
            // Where an object ends differently, that is told, and not the writes that led to it.
            if *aspect == Aspect::Writes && ends_differently.contains(object) {
                continue;
            }
            let values = readings.iter().map(|reading| reading.value(object, aspect)).collect_vec();
            let (before, after) = values.split_at(baseline.len());
            let differing = differing_values(aspect, before, after);
            let Some(&first) = differing.first() else { continue };
            let (at, times) = (states[0].at.as_str(), differing.len());
            let divergence = Divergence { at, object, aspect, before: before[0], after: first, times };
            let repeats = times == candidate.len();
            if *aspect == Aspect::Exists && repeats {
                one_sided.insert(object);
            }
            if aspect.lasts() && repeats {
                ends_differently.insert(object);
            }
            if told.insert((object, divergence.cause(), repeats)) {
                found.push(divergence);
            }
        }
    }
    found
}

/// Those of the candidate's values that the baseline does not account for.
fn differing_values<'a>(
    aspect: &Aspect,
    baseline: &[Option<&'a Value>],
    candidate: &[Option<&'a Value>],
) -> Vec<Option<&'a Value>> {
    let count = |value: Option<&Value>| value.and_then(Value::as_f64).unwrap_or_default();
    let exceeds = |more: f64, less: f64| match aspect {
        Aspect::Requests => more > less * REQUEST_FACTOR + SPARE_REQUESTS,
        _ => more > less,
    };
    let differs = |after: &Option<&Value>| match aspect {
        // Counts vary with timing, so one differs only if it lies beyond all of the baseline's.
        _ if aspect.is_a_count() => {
            baseline.iter().all(|before| exceeds(count(*after), count(*before)))
                || baseline.iter().all(|before| exceeds(count(*before), count(*after)))
        }
        // A write that comes or goes is told for its object.
        Aspect::Order => baseline.iter().all_equal() && is_reordered(baseline[0], *after),
        _ => baseline.iter().all_equal() && *after != baseline[0],
    };
    candidate.iter().copied().filter(differs).collect()
}

fn is_reordered(before: Option<&Value>, after: Option<&Value>) -> bool {
    let (before, after) = (entries(before), entries(after));
    let old = before.iter().filter(|write| after.contains(write));
    old.ne(after.iter().filter(|write| before.contains(write)))
}

fn entries(list: Option<&Value>) -> Vec<&str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
}

impl<'a> Reading<'a> {
    fn advance(&mut self, state: &'a State) {
        self.current = Some(state);
        for (object, aspects) in &state.changes {
            let known = self.lasting.entry(object).or_default();
            known.extend(aspects.iter().filter(|(aspect, _)| aspect.lasts()));
            let is_gone = aspects.get(&Aspect::Exists).is_some_and(Value::is_null);
            known.retain(|_, value| !is_gone && !value.is_null());
        }
    }

    fn value(&self, object: &str, aspect: &Aspect) -> Option<&'a Value> {
        if aspect.lasts() {
            self.lasting.get(object)?.get(aspect).copied()
        } else {
            self.current?.changes.get(object)?.get(aspect)
        }
    }
}

impl Divergence<'_> {
    /// The same for the very same difference in another scenario. A count is only more or less.
    pub fn statement(&self) -> String {
        if self.aspect.is_a_count() {
            format!("{} {}", self.object, self.cause())
        } else {
            Self { at: "", ..*self }.to_string()
        }
    }

    /// The same for the differences that most likely come from one change of the candidate's, in any scenario.
    pub fn cause(&self) -> String {
        let Self { aspect, before, after, .. } = self;
        let is_more = after.and_then(Value::as_f64) > before.and_then(Value::as_f64);
        match aspect {
            Aspect::Event(_) if before.is_some() && after.is_some() => format!("event {before:?} {after:?}"),
            Aspect::Exists | Aspect::Reason | Aspect::Condition(_) | Aspect::Event(_) | Aspect::Writes => {
                format!("{aspect} {before:?} {after:?}")
            }
            Aspect::Identity | Aspect::Announced(_) | Aspect::Reconciles | Aspect::Requests => {
                format!("{aspect} {is_more}")
            }
            Aspect::Inventory | Aspect::Status(_) | Aspect::Field(_) | Aspect::Order => aspect.to_string(),
        }
    }
}

impl fmt::Display for Divergence<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { at, object, aspect, .. } = self;
        if **aspect == Aspect::Inventory {
            let (before, after) = (entries(self.before), entries(self.after));
            let only_in = |(verb, one, other): (&str, &Vec<&str>, &Vec<&str>)| {
                let entries = one.iter().filter(|entry| !other.contains(entry)).join(", ");
                (!entries.is_empty()).then(|| format!("{verb} {entries}"))
            };
            let how =
                [("has", &after, &before), ("lacks", &before, &after)].into_iter().filter_map(only_in).join(" and ");
            return write!(f, "at {at}, the inventory of {object} {how} on the candidate alone");
        }
        let [before, after] = [self.before, self.after].map(|value| match (aspect, value) {
            (Aspect::Exists, Some(_)) => "live".into(),
            (_, None) if aspect.is_a_count() || **aspect == Aspect::Writes => "none".into(),
            (_, None) => "missing".into(),
            (Aspect::Order, list) => entries(list).join(", "),
            (Aspect::Field(_), Some(value)) => value.to_string(),
            (_, Some(value)) => value.as_str().map_or_else(|| value.to_string(), String::from),
        });
        let subject = match aspect {
            Aspect::Exists => format!("{object} is"),
            Aspect::Field(pointer) => format!("{pointer} of {object} is"),
            Aspect::Status(name) => format!("the {name} in the status of {object} is"),
            Aspect::Announced(_) => format!("the {aspect} about {object} are"),
            Aspect::Writes => format!("the writes to {object} are"),
            Aspect::Order => format!("the order of the writes for {object} is"),
            Aspect::Reconciles | Aspect::Requests => format!("the {aspect} of {object} are"),
            _ => format!("the {aspect} of {object} is"),
        };
        write!(f, "at {at}, {subject} {after} on the candidate and {before} on the baseline")
    }
}

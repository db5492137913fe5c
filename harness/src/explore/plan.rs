//! Derives the single faults that are worth a run from the sites of a recording.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::fault::{Effect, Fault, Target};
use super::site::{Address, Site, Survey, Watch};
use crate::flux;
use crate::model::history::Verb;
use crate::model::object::ObjectId;

/// A fault, with what it has in common with others.
#[derive(Clone, Debug)]
pub struct Single {
    pub fault: Fault,
    pub urgency: Urgency,
    /// The sort of request, what is done to it, and what the workload does to its object now and next.
    pub family: String,
    /// Tells members of one family apart.
    pub circumstances: String,
}

/// How near a fault comes to users' objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// A write to one of them fails, or seems to.
    FailedWrite,
    /// The controller that applies them works from a stale view of its own record.
    StaleRecord,
    /// Any other trouble of the controller that applies them.
    Applier,
    /// Trouble with a source, which only delays a commit unless more goes wrong.
    Source,
}

#[derive(Debug, Default)]
pub struct Derived {
    pub singles: Vec<Single>,
    /// How many more there would be, but for those that can only repeat one of `singles`.
    pub equivalent: usize,
}

pub fn derive(survey: &Survey) -> Derived {
    let (writes, mut derived) = (Writes::of(survey), Derived::default());
    let middle_twins = middle_twins(&survey.sites);
    let mut have_written = HashSet::new();
    for site @ Site { address, circumstances, .. } in &survey.sites {
        let (next, is_retried) = (writes.next_step(address.step), survey.is_awaited(address.step));
        let is_first_write = address.verb.writes() && have_written.insert((address.step, address.from));
        let [now, later] = [Some(address.step), next].map(|step| writes.writes(step, &address.object));
        for effect in effects(address.verb) {
            let until = if matches!(effect, Effect::Hold | Effect::HoldAndKill) { next } else { Some(address.step) };
            let Some(until) = until else { continue };
            if middle_twins.contains(&address.object) || is_redundant(site, effect, is_first_write, later) {
                derived.equivalent += 1;
                continue;
            }
            let Address { from, verb, containing, .. } = address;
            let story = if *verb == Verb::Status { String::new() } else { format!("{now:?} {later:?}") };
            derived.singles.push(Single {
                fault: Fault { target: Target::Request(address.clone(), effect), until, is_retried },
                urgency: urgency(address, effect),
                family: format!("{from} {verb} {containing:?} {effect:?} {story}"),
                circumstances: format!("{circumstances} {:?}", writes.all_writes(address.step, next)),
            });
        }
    }
    derived.singles.extend(survey.watches.iter().map(|watch| {
        let next = writes.next_step(watch.step);
        Single {
            // Only a later reconcile can act on a cache that has gone stale.
            fault: Fault { target: Target::Watch(watch.clone()), until: next.unwrap_or(watch.step), is_retried: false },
            urgency: if flux::applier(watch.from).is_some() { Urgency::Applier } else { Urgency::Source },
            family: format!("{} {}", watch.from, watch.kind),
            circumstances: format!("{:?}", writes.all_writes(watch.step, next)),
        }
    }));
    derived.singles.extend(survey.watches.iter().filter_map(|watch| lag(watch, &writes)));
    derived
}

/// If the last request of a step is a write that the sender hears of through this watch.
fn lag(watch: &Watch, writes: &Writes) -> Option<Single> {
    let until = writes.next_step(watch.step)?;
    let sites = &writes.survey.sites;
    let sent = |step| sites.iter().filter(move |it| (it.address.step, it.address.from) == (step, watch.from));
    let last =
        sent(watch.step).next_back().filter(|it| it.address.verb.writes() && it.address.object.kind == watch.kind)?;
    let target = Target::Lag { last_write: last.address.clone(), next_request: sent(until).next()?.address.clone() };
    Some(Single {
        fault: Fault { target, until, is_retried: false },
        urgency: if flux::applier(watch.from).is_some() { Urgency::StaleRecord } else { Urgency::Source },
        family: format!("{} lags {:?}", watch.from, writes.all_writes(watch.step, Some(until))),
        circumstances: last.circumstances.clone(),
    })
}

/// No 404: a healthy API server does not deny that an object exists, and Flux is right to believe it.
fn effects(verb: Verb) -> impl Iterator<Item = Effect> {
    let statuses: &[u16] = match verb {
        Verb::Get => &[500, 403],
        Verb::Status => &[500, 409],
        _ => &[500, 403, 409, 422],
    };
    let others = [Effect::LoseReply, Effect::KillBefore, Effect::KillAfter, Effect::Hold, Effect::HoldAndKill];
    statuses.iter().copied().map(Effect::Respond).chain(others)
}

/// Whether another plan leaves the cluster and the controller in the same state.
fn is_redundant(
    Site { address, is_refused, .. }: &Site,
    effect: Effect,
    is_first_write: bool,
    written_next: &[Verb],
) -> bool {
    match effect {
        // Another refusal would only hide the real one from the checks.
        Effect::Respond(status) => *is_refused && status < 500,
        // As a kill after the write before it.
        Effect::KillBefore => !is_first_write,
        // As a hold of the write after it, unless the next step changes what is read.
        Effect::Hold => !address.verb.writes() && written_next.is_empty(),
        // A read leaves no trace. Its lost reply is an error status, and a kill there is one at a write nearby.
        Effect::LoseReply | Effect::KillAfter | Effect::HoldAndKill => !address.verb.writes(),
    }
}

fn urgency(address: &Address, effect: Effect) -> Urgency {
    let fails = matches!(effect, Effect::Respond(500) | Effect::LoseReply);
    match flux::applier(address.from) {
        Some(rules) if fails && (rules.applies_with(address.verb) || address.verb == Verb::Delete) => {
            Urgency::FailedWrite
        }
        Some(_) => Urgency::Applier,
        None => Urgency::Source,
    }
}

/// Of the objects that get the same requests in the same circumstances, all but the first and the last.
fn middle_twins(sites: &[Site]) -> HashSet<&ObjectId> {
    let mut stories: HashMap<&ObjectId, Vec<_>> = HashMap::new();
    for Site { address, circumstances, .. } in sites.iter().filter(|site| !flux::is_owner(&site.address.object)) {
        stories.entry(&address.object).or_default().push((address.step, address.verb, circumstances));
    }
    let mut twins: HashMap<_, BTreeSet<_>> = HashMap::new();
    for (object, story) in stories {
        twins.entry(story).or_default().insert(object);
    }
    twins.into_values().flat_map(|objects| objects.into_iter().skip(1).rev().skip(1)).collect()
}

/// What the controllers write to users' objects in each step.
struct Writes<'s> {
    survey: &'s Survey,
    busy_steps: BTreeSet<usize>,
    writes: HashMap<(usize, &'s ObjectId), Vec<Verb>>,
    verbs: HashMap<usize, Vec<Verb>>,
}

impl<'s> Writes<'s> {
    fn of(survey: &'s Survey) -> Self {
        let mut writes =
            Self { survey, busy_steps: survey.busy_steps(), writes: HashMap::new(), verbs: HashMap::new() };
        let addresses = survey.sites.iter().map(|site| &site.address);
        for Address { step, verb, object, .. } in addresses.filter(|it| it.verb.writes() && it.verb != Verb::Status) {
            writes.writes.entry((*step, object)).or_default().push(*verb);
            let verbs = writes.verbs.entry(*step).or_default();
            verbs.push(*verb);
            verbs.dedup();
        }
        writes
    }

    /// The one that can overtake this step.
    fn next_step(&self, step: usize) -> Option<usize> {
        self.busy_steps.range(step + 1..).next().copied().filter(|_| !self.survey.is_awaited(step))
    }

    fn writes(&self, step: Option<usize>, object: &'s ObjectId) -> &[Verb] {
        step.and_then(|step| self.writes.get(&(step, object))).map_or(&[], Vec::as_slice)
    }

    fn all_writes(&self, step: usize, next: Option<usize>) -> [Option<&Vec<Verb>>; 2] {
        [Some(step), next].map(|step| self.verbs.get(&step?))
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::explore::site::Handover;
    use crate::flux::story::map;
    use crate::model::history::Actor;

    pub fn survey(requests: &[(usize, Verb, &str)]) -> Survey {
        let site = |&(step, verb, name): &(usize, Verb, &str)| Site {
            address: Address { step, from: Actor::Kustomize, verb, object: map(name), containing: None, nth: 1 },
            circumstances: String::new(),
            is_refused: false,
        };
        Survey { sites: requests.iter().map(site).collect(), ..Survey::default() }
    }

    fn effects_at(derived: &Derived, step: usize, verb: Verb, name: &str) -> Vec<Effect> {
        let effects = derived.singles.iter().filter_map(|single| match &single.fault.target {
            Target::Request(at, effect) if (at.step, at.verb, &*at.object.name) == (step, verb, name) => Some(*effect),
            _ => None,
        });
        effects.filter(|effect| !matches!(effect, Effect::Respond(403 | 409 | 422))).collect()
    }

    #[test]
    fn faults_that_can_only_repeat_another_are_dropped() {
        use Effect::{Hold, HoldAndKill, KillAfter, KillBefore, LoseReply, Respond};
        let derived = derive(&survey(&[
            (0, Verb::Get, "a"),
            (0, Verb::Get, "b"),
            (0, Verb::Apply, "a"),
            (0, Verb::Apply, "b"),
            (2, Verb::Delete, "b"),
        ]));
        assert_eq!(effects_at(&derived, 0, Verb::Get, "a"), [Respond(500)]);
        assert_eq!(effects_at(&derived, 0, Verb::Get, "b"), [Respond(500), Hold], "the next step deletes it");
        let all = [Respond(500), LoseReply, KillBefore, KillAfter, Hold, HoldAndKill];
        assert_eq!(effects_at(&derived, 0, Verb::Apply, "a"), all);
        assert_eq!(effects_at(&derived, 0, Verb::Apply, "b"), [Respond(500), LoseReply, KillAfter, Hold, HoldAndKill]);
        assert_eq!(effects_at(&derived, 2, Verb::Delete, "b"), all[..4], "no step is left to overtake it");
        assert_eq!(derived.equivalent, 10);
    }

    #[test]
    fn a_real_refusal_is_not_replaced_by_another() {
        let mut survey = survey(&[(0, Verb::DryRun, "a")]);
        survey.sites[0].is_refused = true;
        let requests: Vec<_> = derive(&survey).singles.iter().map(|single| single.fault.request()).collect();
        assert_eq!(requests, [Some((Verb::DryRun, Effect::Respond(500)))]);
    }

    #[test]
    fn a_step_that_a_person_waits_for_is_retried_and_never_overtaken() {
        let mut survey = survey(&[(0, Verb::Apply, "a"), (2, Verb::Apply, "b")]);
        survey.handovers.push(Handover { object: map("a"), created: 0, used: 1 });
        let faults: Vec<_> = derive(&survey).singles.into_iter().map(|single| single.fault).collect();
        assert!(faults.iter().all(|fault| fault.until == fault.step() && fault.is_retried == (fault.step() == 0)));
        assert!(faults.iter().any(|fault| fault.is_retried));
    }

    #[test]
    fn a_cache_lags_only_behind_a_last_write_that_it_would_hear_of() {
        let lags = |last_verb, kind: &str| {
            let mut survey = survey(&[(0, Verb::Apply, "a"), (0, last_verb, "b"), (1, Verb::Get, "c")]);
            survey.watches = [0, 1].map(|step| Watch { step, from: Actor::Kustomize, kind: kind.into() }).into();
            let lags = derive(&survey).singles.into_iter().filter_map(|single| match single.fault.target {
                Target::Lag { last_write, next_request } => Some(last_write.object.name + &next_request.object.name),
                _ => None,
            });
            lags.collect::<Vec<_>>()
        };
        assert_eq!(lags(Verb::Status, "ConfigMap"), ["bc"]);
        assert!(lags(Verb::Get, "ConfigMap").is_empty() && lags(Verb::Status, "Secret").is_empty());
    }

    #[test]
    fn of_objects_with_one_story_the_first_and_the_last_stand_for_all() {
        let mut requests = ["a", "b", "c", "d", "e"].map(|name| (0, Verb::Apply, name)).to_vec();
        requests.push((1, Verb::Delete, "c"));
        let derived = derive(&survey(&requests));
        let is_tried = |name: &&str| !effects_at(&derived, 0, Verb::Apply, name).is_empty();
        assert_eq!(["a", "b", "c", "d", "e"].into_iter().filter(is_tried).collect::<Vec<_>>(), ["a", "c", "e"]);
    }
}

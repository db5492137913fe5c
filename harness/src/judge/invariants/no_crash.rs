//! `no-crash`: a controller must not panic, or end unless something stopped it.

use itertools::Itertools;

use crate::flux;
use crate::judge::narrate;
use crate::model::history::{Cause, ControllerChange, Event, Failure, Harm, History};

pub fn judge(history: &History) -> Option<Failure> {
    let crashes = history.events().filter_map(|(index, event)| {
        let Event::Controller { controller, change } = event else { return None };
        let cause = match change {
            ControllerChange::Panicked { .. } => Cause::Panicked,
            ControllerChange::Exited { locked_out: false, .. } => Cause::Exited,
            _ => return None,
        };
        let deployment = flux::deployment_id(*controller);
        Some((index, (Harm::new(deployment, None, cause), narrate(history, index).1)))
    });
    // A panic is retried, so the same one comes many times.
    let (positions, harms): (Vec<_>, Vec<_>) =
        crashes.unique_by(|(_, (harm, words))| (harm.object.clone(), words.clone())).unzip();
    let evidence = || {
        let mut earlier = history.events().rev().filter(|(index, _)| *index < positions[0]);
        let commit = earlier.find(|(_, event)| matches!(event, Event::Commit { .. })).map(|(index, _)| index);
        commit.into_iter().chain(positions.iter().copied()).collect()
    };
    Failure::of(harms, |_| "a controller crashed".into(), evidence)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::flux::story::{Story, map};
    use crate::model::version::Controller;

    #[rstest]
    #[case(ControllerChange::Panicked { message: "slice bounds".into() }, true)]
    #[case(ControllerChange::Exited { status: "exit status: 1".into(), locked_out: false }, true)]
    #[case(ControllerChange::Exited { status: "exit status: 1".into(), locked_out: true }, false)]
    #[case(ControllerChange::Stopped { why: "killed".into() }, false)]
    #[case(ControllerChange::Erred { object: map("a"), message: "panic".into() }, false)]
    fn only_an_end_or_a_panic_of_its_own_counts(#[case] change: ControllerChange, #[case] fails: bool) {
        let event = Event::Controller { controller: Controller::Kustomize, change };
        let failure = judge(&Story::default().event(event.clone()).event(event).history);
        assert_eq!(failure.map(|failure| failure.details.len()), fails.then_some(1));
    }

    #[test]
    fn the_evidence_is_the_last_commit_before_the_crash() {
        let commit = || Event::Commit { id: String::new(), branch: String::new(), files: Default::default() };
        let mut story = Story::default();
        story.event(commit()).event(commit()).controller(ControllerChange::Panicked { message: String::new() });
        assert_eq!(judge(&story.event(commit()).history).unwrap().evidence, [1, 2]);
    }
}

//! `no-crash`: a controller must not panic, or end unless something stopped it.

use std::collections::BTreeMap;

use crate::history::{ControllerChange, Event, Failure, History};

pub fn judge(history: &History) -> Option<Failure> {
    // A panic is retried, so the same one comes many times.
    let mut crashes = BTreeMap::new();
    for (index, event) in history.events() {
        use ControllerChange::{Exited, Panicked};
        if let Event::Controller { change: Panicked { .. } | Exited { locked_out: false, .. }, .. } = event {
            let (who, what) = history.narrate(index);
            crashes.entry(format!("{who} {what}")).or_insert(index);
        }
    }
    let first = *crashes.values().min()?;
    let commit = history.events().rev().find(|(index, event)| *index < first && matches!(event, Event::Commit { .. }));
    Some(Failure {
        at: None,
        summary: "a controller crashed".into(),
        evidence: commit.map(|(index, _)| index).into_iter().chain(crashes.values().copied()).collect(),
        details: crashes.into_keys().collect(),
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::history::fixture::{Story, map};
    use crate::version::Controller;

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
}

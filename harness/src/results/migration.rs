//! Brings what an earlier release saved up to date, as it is read. No other code knows what those files lacked.

use std::collections::HashMap;

use itertools::Itertools;

use super::RunResult;
use crate::judge::declared::{Render, renders_needed};
use crate::model::history::{Declaration, Entry, Event, History, Request, Verb};

pub fn of_run(run: &mut RunResult) {
    // Until a gate compared every scenario, only generated workloads had states.
    run.generated.get_or_insert(run.states.is_some());
}

pub fn of_history(history: &mut History) {
    if history.has_announcements() {
        return;
    }
    explain_refusals(history);
    name_the_inputs(history);
}

/// The first release did not ask whether a refused manifest would do for a new object. It took that for granted, unless
/// Flux then deleted the object and tried again.
fn explain_refusals(history: &mut History) {
    let is_unexplained = |request: &Request| {
        request.verb == Verb::DryRun && request.valid_as_new.is_none() && matches!(request.code, Some(400..500))
    };
    let unexplained = history.requests().filter(|(_, request)| is_unexplained(request));
    let unretried = unexplained.filter(|(position, refused)| !is_retried(refused, *position, history));
    for position in unretried.map(|(position, _)| position).collect_vec() {
        if let Event::Request(refused) = &mut history.entries[position].event {
            refused.valid_as_new = Some(true);
        }
    }
}

fn is_retried(refused: &Request, position: usize, history: &History) -> bool {
    let deletion = history.follow_ups(refused, position).find(|(_, request)| request.verb == Verb::Delete);
    deletion.is_some_and(|(deleted_at, _)| history.retry_of(refused, deleted_at).is_some())
}

/// The first release rendered a revision once, whatever its variables and its source were. That render stands for each.
fn name_the_inputs(history: &mut History) {
    let declaration_in = |entry: &Entry| match &entry.event {
        Event::Declaration(declaration) => Some((entry.at, declaration.clone())),
        _ => None,
    };
    let declarations = history.entries.iter().filter_map(declaration_in).collect_vec();
    if declarations.iter().any(|(_, declaration)| !declaration.inputs.is_empty()) {
        return;
    }
    history.entries.retain(|entry| !matches!(entry.event, Event::Declaration(_)));
    let keyed =
        |Render { owner, revision, inputs }| ((owner.uid().to_owned(), owner.generation(), revision), inputs.positions);
    let needed: HashMap<_, _> = renders_needed(history).into_iter().map(keyed).into_group_map();
    for (at, declaration) in declarations {
        let key = (declaration.uid.clone(), declaration.generation, declaration.revision.clone());
        for inputs in needed.get(&key).cloned().unwrap_or_else(|| vec![Vec::new()]) {
            history
                .entries
                .push(Entry { at, event: Event::Declaration(Declaration { inputs, ..declaration.clone() }) });
        }
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::results::Saved;

    fn stored(path: &str) -> Saved {
        Saved::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(path)).unwrap()
    }

    #[test]
    fn each_render_that_the_judge_asks_for_is_there() {
        let history = stored("format-1/results/prune/refused-delete/embedded-kustomize-v1.7.3-1").history;
        let needed = renders_needed(&history);
        assert!(needed.iter().any(|render| !render.inputs.positions.is_empty()));
        for Render { revision, inputs, .. } in needed {
            let is_it = |made: &Declaration| made.revision == revision && made.inputs == inputs.positions;
            assert!(history.events().any(|(_, event)| matches!(event, Event::Declaration(made) if is_it(made))));
        }
    }

    #[test]
    fn only_a_run_that_has_states_was_a_generated_workload() {
        let workload = stored("format-1/results-of-a-workload/generated/3-0001/embedded-kustomize-v1.10.3-1");
        let compared = stored("format-1/results-of-a-gate/prune/refused-delete/embedded-kustomize-v1.10.3-1");
        assert_eq!((workload.run.generated, compared.run.generated), (Some(true), Some(false)));
    }

    #[test]
    fn a_refusal_counts_as_an_immutable_change_only_if_no_retry_tells() {
        let mut history = stored("format-1/results/force/invalid-key/embedded-kustomize-v1.7.3-1").history;
        let (deleted_at, _) = history.requests().find(|(_, request)| request.verb == Verb::Delete).unwrap();
        let is_excused = |history: &History| {
            history.requests().any(|(position, request)| position < deleted_at && request.valid_as_new == Some(true))
        };
        assert!(!is_excused(&history));
        history.entries.truncate(deleted_at + 1);
        explain_refusals(&mut history);
        assert!(is_excused(&history));
    }
}

//! Groups suspicious plans by symptom, and turns each group into one finding.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::case::Case;
use super::shrink::shrink;
use super::symptom::Symptom;
use super::workload::Workload;
use super::{Audience, Reproducer, Shelf};

pub struct Findings<'a> {
    shelf: &'a Shelf,
    audience: &'a dyn Audience,
    groups: Vec<Group<'a>>,
}

struct Group<'a> {
    /// All that its first plan showed. One mistake often breaks several invariants.
    symptoms: Vec<Symptom>,
    case: Case,
    workload: &'a Workload,
    finding: Reproducer,
}

impl<'a> Findings<'a> {
    pub fn new(shelf: &'a Shelf, audience: &'a dyn Audience) -> Self {
        Self { shelf, audience, groups: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.groups.len()
    }

    /// Takes the cases of one plan. Returns the findings that it belongs to, and what none of them explains.
    pub fn attribute(&mut self, cases: &[Case]) -> (Vec<PathBuf>, Option<String>) {
        let mut scenarios = Vec::new();
        for group in self.groups.iter_mut().filter(|it| cases.iter().any(|case| case.symptom == it.case.symptom)) {
            group.finding.plans += 1;
            scenarios.push(group.finding.scenario.clone());
        }
        (scenarios, self.first_unexplained(cases).map(Case::suspicion))
    }

    fn first_unexplained<'c>(&self, cases: &'c [Case]) -> Option<&'c Case> {
        let shown = |symptom: &Symptom| cases.iter().any(|case| case.symptom == *symptom);
        let explains =
            |group: &Group, case: &Case| shown(&group.case.symptom) && group.symptoms.contains(&case.symptom);
        cases.iter().find(|case| !self.groups.iter().any(|group| explains(group, case)))
    }

    /// Returns whether the cases of this plan had anything new to look into.
    ///
    /// A finding is written as soon as it is confirmed, so that an interruption loses none.
    pub async fn investigate(&mut self, all: &[Case], workload: &'a Workload) -> Result<bool> {
        let Some(case) = self.first_unexplained(all) else { return Ok(false) };
        let player = &workload.player;
        let (Some(run), true) = tokio::join!(case.confirm(player), case.needs_its_faults(player)) else {
            return Ok(true);
        };
        let check = case.symptom.check;
        let (scenario, report) = self.shelf.reserve(check)?;
        let finding =
            Reproducer { check, scenario, report, workload: workload.name().into(), plans: 0, minimal: false, run };
        self.shelf.put(&finding, &case.draft.text(&case.title())?)?;
        self.audience.found(&finding);
        let symptoms = all.iter().map(|case| case.symptom.clone()).collect();
        self.groups.push(Group { symptoms, case: case.clone(), workload, finding });
        Ok(true)
    }

    /// One after the other, so that the first are finished if time runs out. A finding stays as it is unless the smaller
    /// one is confirmed too.
    pub async fn shrunk(self, deadline: Instant) -> Result<Vec<Reproducer>> {
        let mut findings = Vec::new();
        for Group { mut case, workload, mut finding, .. } in self.groups {
            if Instant::now() < deadline {
                let shrunk = shrink(&case, &workload.player, deadline).await;
                let smaller = case.with(shrunk.smallest);
                if let Some(run) = smaller.confirm(&workload.player).await {
                    (case, finding.run, finding.minimal) = (smaller, run, shrunk.is_minimal);
                }
            }
            self.shelf.put(&finding, &case.draft.text(&case.title())?)?;
            findings.push(finding);
        }
        Ok(findings)
    }
}

//! What an exploration found and covered: for the terminal, as a page, and as a report for each finding.

use std::collections::BTreeMap;

use super::explanation::explain;
use super::markdown::{block, programs, table, text};
use crate::explore::{CONFIRMATIONS, Coverage, Exploration, Reduction, Reproducer, Trial, Verdict};
use crate::model::text::{count, printable, some_of};

const MAX_LINES: usize = 20;
/// Of one list of plans. The JSON has them all.
const MAX_PLANS: usize = 15;
const ENDING: &str = "After the last step, fluxquake reconciles every Kustomization once more.";
const VERDICTS: [(Verdict, &str); 5] = [
    (Verdict::Harmless, "harmless"),
    (Verdict::Harmful, "harmful"),
    (Verdict::Unconfirmed, "unconfirmed"),
    (Verdict::NotReached, "not reached"),
    (Verdict::Error, "without a verdict"),
];

pub fn summary(whole: &Exploration) -> String {
    let mut lines = Vec::new();
    for finding @ Reproducer { check, run, .. } in &whole.findings {
        lines.push(format!("{check}   {}   {}", run.setting(), count(finding.plans, "plan")));
        lines.push(format!("  should hold: {}", run.title));
        lines.extend(explain(run, MAX_LINES).lines().map(|line| format!("  {line}")));
        lines.push(format!("  report: {}", finding.report.display()));
        lines.push(format!("  again: {}\n", finding.run.again_from(&finding.scenario)));
    }
    lines.extend(
        whole.workloads.iter().filter_map(|it| Some(format!("{} is left out: {}", it.workload, left_out(it)?))),
    );
    lines.push(totals(whole));
    printable(&lines.join("\n"))
}

/// What the `failures` of generated workloads have been shrunk to.
pub fn reductions(all: &[Reduction], failures: usize) -> String {
    let mut lines = Vec::new();
    for Reduction { features, workloads, run, .. } in all {
        let features: Vec<_> = features.iter().map(|feature| feature.to_string()).collect();
        lines.push(format!("\nSHRUNK {}   {}   in {}", features.join(" + "), run.setting(), some_of(workloads)));
        lines.extend(explain(run, MAX_LINES).lines().map(|line| format!("  {line}")));
        lines.push(format!("  again: {}", run.again));
    }
    let left = failures - all.iter().map(|it| it.workloads.len()).sum::<usize>();
    lines.extend((left > 0).then(|| format!("\n{} did not come again, or had no time left.", count(left, "failure"))));
    printable(&lines.join("\n"))
}

pub fn page(whole: &Exploration) -> String {
    let mut page =
        format!("# fluxquake exploration\n\n{} Seed {}, shard {}.\n", totals(whole), whole.seed, whole.shard);
    for finding in &whole.findings {
        let file = finding.report.file_name().unwrap_or_default().to_string_lossy();
        page += &format!("\n## [{}]({file}), {}\n\n", finding.check, text(&finding.run.setting()));
        page += &format!("{}.\n\nThese plans show its symptom:\n\n", text(&finding.run.title));
        page += &plans(whole, |trial| trial.findings.contains(&finding.scenario));
    }
    let header = ["Workload", "Versions", "Requests", "Equivalent", "Tried", "Single faults not tried"];
    page += &format!("\n## Coverage\n\n{}", table(header.map(String::from).into(), whole.workloads.iter().map(row)));
    for (verdict, words) in &VERDICTS[2..] {
        let plans = plans(whole, |trial| trial.verdict == *verdict);
        page.extend((!plans.is_empty()).then(|| format!("\n## Plans {words}\n\n{plans}")));
    }
    page
}

/// Fit to file upstream. `scenario` is the text of its scenario.
pub fn finding(finding: &Reproducer, scenario: &str) -> String {
    let run = &finding.run;
    let size = if finding.minimal { " No single step, object, field or fault can be left out." } else { "" };
    [
        format!("# {} fails with {}\n", finding.check, text(&run.setting())),
        format!("## What should happen\n\n{}.\n", text(&run.title)),
        format!("## What happens\n\n{}", block("text", &explain(run, MAX_LINES))),
        format!(
            "The check failed in each of {CONFIRMATIONS} runs with new controllers, and holds without the fault.\n"
        ),
        format!("## To reproduce\n\nSave this as `{}`.{size} {ENDING}\n", run.scenario),
        block("yaml", scenario.trim_end()),
        block("sh", &printable(&run.again)) + &programs(std::slice::from_ref(run)),
    ]
    .join("\n")
}

fn totals(whole: &Exploration) -> String {
    let verdicts = VERDICTS.iter().filter_map(|(verdict, words)| {
        let number = whole.trials().filter(|trial| trial.verdict == *verdict).count();
        (number > 0).then(|| format!("{number} {words}"))
    });
    let verdicts =
        verdicts.reduce(|all, one| format!("{all}, {one}")).map(|all| format!(": {all}")).unwrap_or_default();
    let untried: usize = whole.workloads.iter().flat_map(|workload| workload.untried.values()).sum();
    format!(
        "{} from {} in {:.0}s{verdicts}. {} not tried.{}",
        count(whole.findings.len(), "finding"),
        count(whole.plans, "plan"),
        whole.seconds,
        count(untried, "single fault"),
        if whole.interrupted { " It was interrupted." } else { "" },
    )
}

fn left_out(workload: &Coverage) -> Option<&String> {
    workload.error.as_ref().or(workload.skipped.as_ref())
}

fn row(workload: &Coverage) -> Vec<String> {
    let tally = |sorts: &BTreeMap<&str, usize>| {
        sorts.iter().map(|(sort, number)| format!("{sort}: {number}")).collect::<Vec<_>>().join(", ")
    };
    let versions = workload.versions.notable().map(|(component, spec)| format!("{component} {spec}, "));
    let numbers = [workload.requests, workload.equivalent, workload.tried.len()].map(|number| number.to_string());
    let untried = left_out(workload).map_or_else(|| tally(&workload.untried), |why| format!("all: {why}"));
    let names = [workload.workload.clone(), format!("{}{}", versions.collect::<String>(), workload.backend)];
    names.into_iter().chain(numbers).chain([untried]).map(|cell| text(&cell)).collect()
}

fn plans(whole: &Exploration, is_wanted: impl Fn(&Trial) -> bool) -> String {
    let mut lines = Vec::new();
    for workload in &whole.workloads {
        lines.extend(workload.tried.iter().filter(|trial| is_wanted(trial)).map(|trial| {
            let message = trial.message.as_ref().map(|message| format!(" ({message})")).unwrap_or_default();
            format!("- {}\n", text(&format!("{}: {}{message}", workload.workload, trial.faults.join("; "))))
        }));
    }
    let more = (lines.len() > MAX_PLANS).then(|| format!("- and {} more\n", lines.len() - MAX_PLANS));
    lines.into_iter().take(MAX_PLANS).chain(more).collect()
}

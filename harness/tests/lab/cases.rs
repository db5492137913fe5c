//! The scenarios in `tests/cases`: ordinary repositories on which the judge must neither cry wolf nor look away.

use serde_json::json;

use crate::bench::{Bench, Report};

/// Each has to end as it declares, and its saved history has to be judged the same.
fn run(cases: &str) -> Report {
    let (bench, path) = (Bench::new(), format!("{}/tests/cases/{cases}", env!("CARGO_MANIFEST_DIR")));
    let report = bench.json(&["run", &path, "--results=results"]);
    assert_eq!(report.exit, 0, "{:?}", report.verdicts());
    assert_eq!(bench.json(&["report", "results", "--rejudge"]).runs, bench.json(&["report", "results"]).runs);
    report
}

#[test]
fn a_healthy_flux_passes() {
    assert!(run("healthy").verdicts().iter().all(|verdict| verdict == "pass"));
}

#[test]
fn harm_is_found_and_given_as_data() {
    let report = run("harmful");
    let (shop, legacy) = ("Kustomization/flux-system/shop", "Kustomization/flux-system/legacy");
    let included = report.runs.iter().find(|run| run["scenario"] == "declared-through-include").unwrap();
    let harm = json!({
        "object": "ConfigMap/shop/ledger", "owner": shop, "cause": "declared", "deletedBy": legacy, "deletedThrough": "prune",
    });
    assert_eq!(included["findings"][0]["objects"], json!([harm]));
}

//! Saved results: shards, resuming, and judging again.

use std::fs;

use rustix::process::Signal;

use crate::bench::{Bench, SYMLINK, SYNCED, eventually, send};

#[test]
fn shards_merge_wherever_they_are_moved_and_can_be_judged_again() {
    let bench = Bench::new();
    for shard in ["1/2", "2/2"] {
        assert_eq!(bench.run(&[SYMLINK, "--source=v1.10.1,v1.10.3", "--shard", shard]).exit, 0);
    }
    fs::rename(bench.path().join("results"), bench.path().join("moved")).unwrap();
    let first = "moved/results-1-of-2.json";
    let refusal = |arguments: &[&str]| {
        let report = bench.json(&[&["report"], arguments].concat());
        assert_eq!(report.exit, 2);
        report.printed
    };
    assert!(refusal(&[first]).contains("shard 2/2 is missing"));
    assert!(refusal(&["moved", first]).contains("shard 1/2 is duplicated"));

    let merged = bench.json(&["report", "moved"]);
    assert_eq!((merged.exit, merged.runs[0]["outcome"].as_str()), (0, Some("known")));
    assert!(merged.runs[0]["digests"]["source"].as_str().unwrap().starts_with("sha256:"));
    assert_ne!(merged.runs[0]["digests"]["source"], merged.runs[1]["digests"]["source"]);
    assert_eq!(bench.json(&["report", "moved", "--ignore-known"]).exit, 1);

    let text = fs::read_to_string(bench.path().join(first)).unwrap();
    let rewrite = |text: &str| fs::write(bench.path().join(first), text).unwrap();
    rewrite(&text.replace("\"outcome\": \"known\"", "\"outcome\": \"pass\""));
    assert_eq!(bench.json(&["report", "moved", "--rejudge"]).runs, merged.runs);
    rewrite(&text[..text.len() / 2]);
    assert!(refusal(&["moved"]).contains("moved/results-1-of-2.json is cut short"));
    rewrite("{\"format\": 2}");
    assert!(refusal(&["moved"]).contains("moved/results-1-of-2.json is of another format"));
}

#[test]
fn a_killed_matrix_resumes_and_repeats_only_what_is_unfinished_or_changed() {
    let bench = Bench::new();
    let log = bench.path().join("log");
    let noting =
        |name: &str, then: &str| format!("\n  - run: {{command: [sh, -c, 'echo {name} >>{}; {then}']}}", log.display());
    let noted = || fs::read_to_string(&log).unwrap_or_default().replace('\n', "");
    bench.scenario("a", "", &noting("a", "true")).scenario("b", "", &noting("b", "true"));
    bench.scenario("c", "", &noting("c", "sleep 600"));
    let mut harness = bench.command().args(["run", ".", "--results=results", "--jobs=1"]).spawn().unwrap();
    eventually("the third run", || noted() == "abc");
    send(&harness, Signal::KILL);
    harness.wait().unwrap();
    assert!(bench.json(&["report", "results"]).printed.contains("finish it with --resume"));

    bench.scenario("b", "", &(noting("b", "true") + SYNCED)).scenario("c", "", &noting("c", "true"));
    assert_eq!(bench.run(&["a.yaml", "b.yaml", "c.yaml", "--resume"]).verdicts(), ["pass"; 3]);
    assert_eq!(noted(), "abcbc");

    // The first release did not say what the cluster was made of.
    let history = bench.run(&["a.yaml", "--resume"]).saved(0).join("history.json");
    fs::write(&history, fs::read_to_string(&history).unwrap().replace("clusterDigest", "unknown")).unwrap();
    bench.run(&["a.yaml", "--resume"]);
    assert_eq!(noted(), "abcbca");
}

#[test]
fn a_folder_is_refused_while_a_rerun_uses_it_and_after_that_is_killed() {
    let bench = Bench::new();
    assert_eq!(bench.scenario("s", "", SYNCED).run(&["s.yaml"]).exit, 0);
    let began = bench.path().join("began");
    bench.scenario("s", "", &format!("\n  - run: {{command: [sh, -c, 'touch {}; sleep 600']}}", began.display()));
    let mut rerun = bench.command().args(["run", "s.yaml", "--results=results"]).spawn().unwrap();
    eventually("the rerun", || began.exists());
    let intruder = bench.run(&["s.yaml"]);
    send(&rerun, Signal::KILL);
    rerun.wait().unwrap();

    assert!(intruder.exit == 2 && intruder.printed.contains("another fluxquake is writing"));
    let report = bench.json(&["report", "results"]);
    assert!(report.exit == 2 && report.printed.contains("was killed"));
}

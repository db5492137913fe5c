//! Input that would take for ever, or all the memory, is refused before the work is done.

use std::fs;

use predicates::str::contains;
use rstest::rstest;
use tempfile::tempdir;

use crate::fluxquake;

/// Each of six files has `steps`, in which NEXT is the following file.
#[rstest]
#[case::empty_files("use: {file: NEXT}, ".repeat(30), "", "", "more than 10000 steps")]
#[case::growing_values(format!("use: {{file: NEXT, with: {{v: '{}'}}}}", "((v))".repeat(50)), "commit: {a: '((v))'}", "v: x", "placeholders have more than 4 MiB")]
#[case::one_long_file("use: {file: NEXT}".into(), &"reconcile: a, ".repeat(20_000), "", "more than 10000 steps")]
#[case::large_files("use: {file: NEXT}, ".repeat(2), &format!("commit: {{a: {}}}", "x".repeat(1 << 20)), "", "more than 32 MiB")]
fn shared_steps(#[case] steps: String, #[case] last: &str, #[case] with: &str, #[case] why: &str) {
    let folder = tempdir().unwrap();
    for (number, steps) in [&*steps; 6].into_iter().chain([last]).enumerate() {
        let steps = steps.replace("NEXT", &format!("_{}.yaml", number + 1));
        fs::write(folder.path().join(format!("_{number}.yaml")), format!("format: 1\nsteps: [{steps}]")).unwrap();
    }
    let scenario = format!("format: 1\ntitle: t\nsteps: [use: {{file: _0.yaml, with: {{{with}}}}}]");
    fs::write(folder.path().join("s.yaml"), scenario).unwrap();
    fluxquake(folder.path()).args(["check", "s.yaml"]).assert().code(2).stderr(contains(why));
}

#[rstest]
#[case(&["kustomize", "source", "flux", "kubernetes"], "2560000 combinations")]
#[case(&["kustomize", "source"], "makes at most 100000")]
fn a_matrix(#[case] components: &[&str], #[case] why: &str) {
    let (folder, versions) = (tempdir().unwrap(), (0..40).map(|minor| format!("v1.{minor}.0, ")).collect::<String>());
    let row: String = components.iter().map(|component| format!("{component}: [{versions}], ")).collect();
    fs::write(folder.path().join("m.yaml"), format!("format: 1\nrows: [{{{row}}}]")).unwrap();
    fluxquake(folder.path()).args(["matrix", "m.yaml"]).assert().code(2).stderr(contains(why));
}

#[test]
fn runs_that_rows_share_count_once() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("m.yaml"), format!("format: 1\nrows: [{}]", "{}, ".repeat(500))).unwrap();
    fluxquake(folder.path()).args(["matrix", "m.yaml"]).assert().success();
}

#[rstest]
#[case(&["run", "--repeat=4000000000"], "makes at most 100000")]
#[case(&["gate", "--baseline=flux=v2.8.3", "--candidate=flux=v2.8.8", "--reruns=4000000000"], "makes at most 100000")]
#[case(&["report", "/dev/zero"], "at most 128 MiB")]
#[case(&["status", "--file=/dev/zero"], "larger than 32 MiB")]
fn an_argument(#[case] arguments: &[&str], #[case] why: &str) {
    fluxquake(tempdir().unwrap().path()).args(arguments).assert().code(2).stderr(contains(why));
}

#[test]
fn json_with_too_many_nodes() {
    let json = format!("[{}0]", "0,".repeat(2_000_000));
    let folder = tempdir().unwrap();
    fluxquake(folder.path())
        .args(["status", "-f-"])
        .write_stdin(json)
        .assert()
        .code(2)
        .stderr(contains("2000002 nodes"));
}

//! A rehearsal saves its history, and its verdict follows from that.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use rustix::process::Signal;

use crate::bench::send;
use crate::rehearse::fleet::*;

#[test]
fn a_kept_rehearsal_can_be_visited_and_is_judged_again_from_its_history() {
    let fleet = Fleet::bootstrapped();
    fleet.app("db", "", &[&object("example.com/v1", "Warehouse", "orders", "spec: {}"), &config_map("stays")]);
    fleet.commit();
    fleet.write("apps/db/all.yaml", &[&config_map("stays")]);

    let mut command = fleet.bench.command();
    let mut kept =
        command.args(["rehearse", "fleet", "--results=out", "--keep"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(kept.stdout.take().unwrap()).lines().map(Result::unwrap);
    let printed: Vec<_> = lines.take_while(|line| !line.contains("Ctrl-C")).collect();
    assert!(printed[0].ends_with("Not rehearsed: Warehouse/app/orders."), "{printed:?}");
    let export = printed.iter().find(|line| line.contains("export KUBECONFIG")).unwrap();
    let visit = std::process::Command::new("sh")
        .args(["-c", &format!("{export}; kubectl get configmap -n app stays")])
        .status();
    send(&kept, Signal::INT);
    assert!(visit.unwrap().success());
    assert_eq!(kept.wait().unwrap().code(), Some(2));

    let saved =
        fleet.bench.json(&["report", "out", "--markdown=a.md", "--html=a.html", "--junit=a.xml", "--json=a.json"]);
    assert_eq!((saved.exit, saved.doubts()), (2, harms([("Warehouse/app/orders", "unknown-kind")])));
    for page in ["a.md", "a.html", "a.xml", "a.json"] {
        assert!(fs::read_to_string(fleet.bench.path().join(page)).unwrap().contains("dataFreeKinds"), "{page}");
    }
    assert_eq!(fleet.bench.json(&["report", "out", "--rejudge"]).json, saved.json);

    let history = fleet.bench.path().join("out/history.json");
    let excused =
        fs::read_to_string(&history).unwrap().replace(r#""dataFreeKinds":[]"#, r#""dataFreeKinds":["Warehouse"]"#);
    fs::write(history, excused).unwrap();
    assert_eq!(fleet.bench.json(&["report", "out", "--rejudge"]).exit, 0);
}

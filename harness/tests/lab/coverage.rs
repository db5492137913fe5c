//! The gate names the changed lines that no run reached.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::bench::{Bench, SYNCED};
use crate::compare::gate;

/// It stands in for a controller's checkout, and runs the real one until it is told to end.
const MAIN: &str = r#"package main

import ("os"; "os/exec"; "os/signal"; "syscall")

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	real := exec.Command("REAL", os.Args[1:]...)
	real.Stdout, real.Stderr = os.Stdout, os.Stderr
	real.Start()
	<-stop
	// NEW
}
"#;
const NEW: &str = "if real.Process.Kill() != nil {\n\t\tos.Exit(1)\n\t}\n\treal.Wait()";

#[test]
fn only_the_changed_lines_that_never_ran_are_listed() {
    let bench = Bench::new();
    let checkout = bench.path().join("checkout");
    let run = |script: &str| {
        assert!(Command::new("sh").args(["-ec", script]).current_dir(&checkout).status().unwrap().success())
    };
    let main = MAIN.replace("REAL", bench.program("kustomize").to_str().unwrap());
    fs::create_dir(&checkout).unwrap();
    fs::write(checkout.join("go.mod"), "module example.com/controller\n\ngo 1.21\n").unwrap();
    fs::write(checkout.join("main.go"), &main).unwrap();
    run("git init -q; git add .; git -c user.name=test -c user.email=test@example.invalid commit -qm First");
    fs::write(checkout.join("main.go"), main.replace("// NEW", NEW)).unwrap();
    run("go build -cover -covermode=atomic -o manager .");

    bench.scenario("s", "", SYNCED);
    let flags = ["s.yaml", "--coverage=counters", "--changed-since=HEAD"];
    let report = gate(&bench, "kustomize=v1.10.3", "kustomize=./checkout/manager@v1.10.3", &flags);
    assert_eq!((report.exit, &report.json["gate"]["unreached"]), (0, &json!({"main.go": [13, 14]})));
    assert_eq!(report.json["coverage"], json!({"example.com/controller": {"reached": 8, "statements": 9}}));
    bench.json(&["report", "results", "--markdown=page"]);
    let page = fs::read_to_string(bench.path().join("page")).unwrap();
    assert!(page.contains("No run reached these changed lines of main.go: 13-14."), "{page}");

    let uncounted = bench.run(&["s.yaml", "--coverage=nothing"]);
    assert!(uncounted.exit == 2 && uncounted.json["error"].as_str().unwrap().contains("go build -cover"));
}

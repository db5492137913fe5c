//! Runs the real Go library beside ours. It needs Go, and fails without it.
//!
//! `KSTATUS_OBJECTS` and `KSTATUS_SEED` choose how many objects are generated, and which.
#![allow(clippy::unwrap_used)]

mod generate;

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use fluxquake::kstatus::{Status, compute};
use serde::Deserialize;
use serde_json::Value;

use crate::generate::Generator;

/// For each kind, words from the Go library's message or reason in each of its branches.
const BRANCHES: [(&str, &str); 14] = [
    ("Widget", "deletion|LatestGenerationNotObserved|Reconciling|Stalled|is Ready|Ready x|is current|error"),
    (
        "Deployment",
        "deadline|LessReplicas|LessUpdated|ExtraPods|LessAvailable|LessReady|SetNotAv|mentNotAv|is available",
    ),
    ("ReplicaSet", "ReplicaFailure|LessLabelled|LessAvailable|LessReady|ExtraPods|is available"),
    ("StatefulSet", "ondelete|LessReplicas|LessReady|ExtraPods|PartitionRollout|complete|LessCurrent|Mismatch|All"),
    ("DaemonSet", "NoGeneration|NoObserved|NoDesired|LessCurrent|LessUpdated|LessAvailable|LessReady|All"),
    (
        "Pod",
        "completed successfully|but not|is Ready|Crash|NotReady|NotScheduled|Unschedulable|Pending|NotObserved|panic",
    ),
    ("Job", "Completed|JobFailed|JobNotStarted|in progress"),
    ("Service", "NoIPAssigned|is ready"),
    ("PersistentVolumeClaim", "NotBound|is Bound"),
    ("CustomResourceDefinition", "NamesAccepted|Established x|is established|in progress"),
    ("ConfigMap", "always"),
    ("Secret", "always"),
    ("CronJob", "always"),
    ("PodDisruptionBudget", "computed"),
];

#[derive(Deserialize)]
struct Verdict {
    status: Status,
    branch: String,
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn ask_go(objects: &[Value]) -> Vec<Verdict> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(objects.iter().map(|object| format!("{object}\n")).collect::<String>().as_bytes()).unwrap();
    input.rewind().unwrap();
    let mut go = Command::new("go");
    // As the controllers are built, so that it shares their build cache.
    go.args(["run", "-trimpath", "."]).env("CGO_ENABLED", "0").env("GOTOOLCHAIN", "go1.27.3");
    go.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kstatus/oracle"));
    let output = go.stdin(input).stderr(Stdio::inherit()).output().expect("Go has to be installed");
    assert!(output.status.success());
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

#[test]
fn agrees_with_the_go_library_in_every_branch() {
    let mut generator = Generator(fastrand::Rng::with_seed(setting("KSTATUS_SEED", 1)));
    let objects: Vec<_> = (0..setting("KSTATUS_OBJECTS", 25_000)).map(|_| generator.object()).collect();
    let verdicts = ask_go(&objects);
    assert_eq!(verdicts.len(), objects.len());

    let (mut disagreements, mut reached) = (Vec::new(), BTreeSet::new());
    for (object, theirs) in objects.iter().zip(&verdicts) {
        let ours = compute(object, SystemTime::now());
        if ours.status != theirs.status {
            disagreements.push(format!("{object}\n  Go: {} ({})\n  we: {ours}", theirs.status, theirs.branch));
        }
        reached.insert((object["kind"].as_str(), theirs.branch.as_str()));
    }
    let first = disagreements[..disagreements.len().min(5)].join("\n");
    assert!(disagreements.is_empty(), "{} disagreements, such as\n{first}", disagreements.len());

    for (kind, branches) in BRANCHES {
        for words in branches.split('|') {
            let is_reached = reached.iter().any(|(of, branch)| *of == Some(kind) && branch.contains(words));
            assert!(is_reached, "no {kind} reached the branch `{words}`");
        }
    }
}

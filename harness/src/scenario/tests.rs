use std::io;
use std::path::Path;

use rstest::rstest;

use super::*;
use crate::model::version::Component;

const SHARED: &str = "format: 1\nsteps:\n  - reconcile: ((name))\n  - commit: {a.yaml: '${KEPT} $((1)) $((n))'}\n";

/// Loads `body` below two lines of header.
fn read(body: &str) -> Result<Scenario, Invalid> {
    let files = |path: &Path| match path.to_str() {
        Some("s.yaml") => Ok(format!("format: 1\ntitle: t\n{body}").into_bytes()),
        Some("_shared.yaml") => Ok(SHARED.into()),
        Some("_loop.yaml") => Ok("format: 1\nsteps: [use: {file: _loop.yaml}]".into()),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    load("s".into(), "s".into(), Path::new("s.yaml"), &files)
}

#[rstest]
#[case::unknown_key("stepz: []", "s.yaml:3: unknown key `stepz`", "did you mean `steps`?")]
#[case::unknown_step("steps:\n- reconcil: a", "s.yaml:4: unknown word `reconcil`", "did you mean `reconcile`?")]
#[case::repeated_key("title: u\nsteps: []", "s.yaml:3: the key `title` is repeated", "remove one")]
#[case::repeated_path("steps:\n- commit:\n    a: x\n    a: y", "s.yaml:6: the key `a` is repeated", "remove one")]
#[case::pasted("steps:\n- expect:\u{a0}{id: a}", "s.yaml:4", "no-break space")]
#[case::no_steps("steps: []", "s.yaml:3: the scenario has no steps", "fluxquake new")]
#[case::object_name("steps:\n- reconcile: a\n- delete: configmap/x", "s.yaml:5: `configmap/x` is not", "Kind/name")]
#[case::name_in_list(
    "steps:\n- expect:\n    id: a\n    gone:\n    - A/b\n    - x",
    "s.yaml:8: `x` is not",
    "Kind/name"
)]
#[case::unknown_fault(
    "steps:\n- inject: {name: a, denyDelet: {}}",
    "s.yaml:4: unknown key `denyDelet`",
    "`denyDelete`"
)]
#[case::no_fault("steps:\n- inject: {name: a}", "s.yaml:4: `inject` takes exactly one fault", "denyDelete")]
#[case::describes_nothing(
    "steps:\n- expect: {id: a, describes: no-orphans, gone: [A/b]}",
    "s.yaml:4: unknown check id",
    "`no-orphan`"
)]
#[case::describes_itself(
    "steps:\n- expect: {id: a, describes: a, gone: [A/b]}",
    "only describes a bug",
    "name a check"
)]
#[case::describes_without_an_id(
    "steps:\n- run: {describes: no-orphan, command: [a]}",
    "s.yaml:4: only a check",
    "`id`"
)]
#[case::helm_is_not_needed("steps:\n- kill: helm", "s.yaml:4: helm-controller does not run", "needs: {helm")]
#[case::fault_of_helm(
    "steps:\n- inject: {name: a, api: {from: helm, respond: 500}}",
    "s.yaml:4: helm-controller does not run",
    "needs: {helm"
)]
#[case::no_chart("needs: {helm: '*'}\nsteps:\n- helmRelease: {name: a}", "s.yaml:5: a HelmRelease has", "`chart`")]
#[case::history_of_nothing("steps:\n- expect: {id: a, history: []}", "s.yaml:4: `history` is about", "helmRelease")]
#[case::no_registry("steps:\n- commit: {a: ((registry.address))}", "s.yaml:4: there is no registry", "`publish`")]
#[case::newer_invariant("known: [fails: [in-sync]]\nsteps: [reconcile: a]", "unknown check id `in-sync`", "no-orphan")]
#[case::lift_of_nothing("steps:\n- lift: block", "s.yaml:4: unknown fault `block`", "there is none")]
#[case::lift_misspelt(
    "steps:\n- inject: {name: block, denyDelete: {objects: ['*']}}\n- lift: blokc",
    "s.yaml:5: unknown fault `blokc`",
    "did you mean `block`?"
)]
#[case::unknown_check(
    "known:\n- why: w\n  fails: [no-orphans]\nsteps: [reconcile: a]",
    "s.yaml:5: unknown check id `no-orphans`",
    "did you mean `no-orphan`?"
)]
#[case::range("known: [{flux: old, fails: [no-orphan]}]\nsteps: [reconcile: a]", "s.yaml:3: `old` is not", "<1.9.0")]
#[case::empty_expect("steps:\n- expect: {id: a}", "s.yaml:4: this checks nothing", "exists")]
#[case::lone_reason("steps:\n- expect: {id: a, reason: X}", "s.yaml:4: `reason` is about", "kustomization: NAME")]
#[case::taken_id("steps:\n- expect: {id: no-orphan, gone: [A/b]}", "s.yaml:4: the check id `no-orphan` is", "its own")]
#[case::cel("steps:\n- expect: {id: a, cel: {object: A/b, rule: '1 +'}}", "s.yaml:4: `1 +` is not CEL", "")]
#[case::path_outside("steps:\n- commit: {../x: a}", "s.yaml:4: `../x` leaves the repository", "")]
#[case::path_in_git("steps:\n- commit: {a/.GIT/config: a}", "s.yaml:4: `a/.GIT/config` is inside .git", "")]
#[case::manifest("steps:\n- apply: '{kind: A}'", "s.yaml:4: document 1 has no apiVersion", "")]
#[case::success("steps:\n- inject: {name: a, api: {verb: get, respond: 200}}", "s.yaml:4: `respond` is", "")]
#[case::parameter_missing(
    "steps:\n- use: {file: _shared.yaml}",
    "s.yaml:4: _shared.yaml needs a value for `name`",
    "with"
)]
#[case::parameter_unused("steps:\n- use: {file: _shared.yaml, with: {nam: a}}", "unknown parameter `nam`", "`name`")]
#[case::use_loop("steps:\n- use: {file: _loop.yaml}", "_loop.yaml:2: `use` nests at most", "itself")]
fn refuses(#[case] body: &str, #[case] headline: &str, #[case] suggestion: &str) {
    let error = read(body).unwrap_err().to_string();
    assert!(error.contains(headline) && error.contains(suggestion), "{error}");
}

#[test]
fn shared_steps_keep_their_lines_and_other_peoples_variables() {
    let scenario = read("steps:\n- use: {file: _shared.yaml, with: {name: apps}}").unwrap();
    let lines: Vec<_> = scenario.steps.iter().map(|(at, step)| format!("{at} {}", step.summary())).collect();
    assert_eq!(lines, ["_shared.yaml:3 reconcile apps", "_shared.yaml:4 commit a.yaml"]);
    assert!(format!("{:?}", scenario.steps[1].1).contains("${KEPT} $((1)) $((n))"));
}

#[test]
fn matching_known_entries_add_up() {
    let known = "known:\n- {fails: [a]}\n- {kustomize: <1.9.0, fails: [no-orphan]}\n";
    let scenario = read(&format!("{known}steps: [expect: {{id: a, gone: [A/b]}}]")).unwrap();
    let old = Versions::default().with(Component::Kustomize, "v1.7.3".parse().unwrap());
    assert_eq!(scenario.known_for(&old).count(), 2);
    assert_eq!(scenario.known_for(&Versions::default()).count(), 1);
}

#[test]
fn needs_say_why_they_are_not_met() {
    let needs = read("needs: {flux: '>=2.9.0', pods: true}\nsteps: [reconcile: a]").unwrap().document.needs;
    let new = Versions::default().with(Component::Flux, "v2.9.0".parse().unwrap());
    assert_eq!(needs.unmet(&Versions::default(), true).unwrap(), "needs flux >=2.9.0, and this is v2.8.8");
    assert!(needs.unmet(&new, false).unwrap().contains("pods"));
    assert_eq!(needs.unmet(&new, true), None);
}

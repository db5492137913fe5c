//! Random histories of two apps with PVCs, in which Flux is often suspended, refused or told not to prune.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::json;

use super::{Commit, commit_between, owner};
use crate::rehearse::fleet::{claim, deployment, namespace, protected};

const COMMITS: usize = 11;

#[derive(Clone, Default)]
struct App {
    is_removed: bool,
    keeps: bool,
    is_suspended: bool,
    forces: bool,
    is_broken: bool,
    selector: bool,
    waits: bool,
}

#[derive(Clone, Default)]
struct Pvc {
    app: usize,
    is_removed: bool,
    is_protected: bool,
    /// The API server refuses a change of it.
    is_shared: bool,
}

pub fn history(seed: u64) -> Vec<Commit> {
    let mut rng = Rng::with_seed(seed);
    let mut apps = [App::default(), App::default()];
    let mut pvcs = [0, 0, 1, 1].map(|app| Pvc { app, ..Pvc::default() });
    let (mut committed, mut commits) = (BTreeMap::new(), Vec::new());
    while commits.len() < COMMITS {
        let files = files_of(&apps, &pvcs);
        if files != committed {
            commits.push(commit_between(&committed, &files));
            committed = files;
        }
        let (app, pvc) = (&mut apps[rng.usize(..2)], &mut pvcs[rng.usize(..4)]);
        match rng.u8(..16) {
            0 => app.is_removed ^= true,
            1 => app.keeps ^= true,
            2 | 3 => app.is_suspended ^= true,
            4 => app.forces ^= true,
            5 => app.is_broken ^= true,
            6 | 7 => app.selector ^= true,
            8 => app.waits ^= true,
            9 => pvc.app ^= 1,
            10 => pvc.is_protected ^= true,
            11 => pvc.is_shared ^= true,
            _ => pvc.is_removed ^= true,
        }
    }
    commits
}

fn files_of(apps: &[App; 2], pvcs: &[Pvc]) -> BTreeMap<String, String> {
    let mut files = BTreeMap::from([("cluster/namespace.yaml".to_owned(), namespace("app"))]);
    for (number, app) in apps.iter().enumerate() {
        let name = format!("app-{number}");
        if !app.is_removed {
            let dependencies = Vec::from_iter((app.waits && number == 1).then(|| json!({"name": "app-0"})));
            let spec = json!({
                "path": name, "prune": !app.keeps, "suspend": app.is_suspended, "force": app.forces, "dependsOn": dependencies,
            });
            files.insert(format!("cluster/{name}.yaml"), owner(&name, spec));
        }
        files.insert(format!("{name}/web.yaml"), deployment(&name, if app.selector { "new" } else { "old" }));
        files.extend(app.is_broken.then(|| (format!("{name}/broken.yaml"), "kind: [".to_owned())));
    }
    for (number, pvc) in pvcs.iter().enumerate().filter(|(_, pvc)| !pvc.is_removed) {
        let manifest = claim(&format!("data-{number}"), "standard");
        let manifest = if pvc.is_shared { manifest.replace("Once", "Many") } else { manifest };
        files.insert(
            format!("app-{}/data-{number}.yaml", pvc.app),
            if pvc.is_protected { protected(&manifest) } else { manifest },
        );
    }
    files
}

//! The commits. Each case has a Kustomization and a folder of its name.

use serde_json::{Value, json};

use crate::fleet::*;
use crate::lived::{crd, warehouse};

const CONTAINER: &str = "name: c, image: 'fluxquake.invalid/shell:1', args: [-c, 'exec sleep infinity'], \
                         volumeMounts: [{name: data, mountPath: /data}]";
const PROTECTION: &str = "kustomize.toolkit.fluxcd.io/prune=disabled";

pub struct Case {
    pub name: &'static str,
    pub base: Vec<String>,
    pub by_hand: String,
    pub commits: Vec<Value>,
    /// What a person does after each commit.
    pub afterwards: &'static str,
}

impl Case {
    fn new(name: &'static str, base: &[String]) -> Self {
        let base = [base, &[config_map(name)]].concat();
        Self { name, base, by_hand: String::new(), commits: Vec::new(), afterwards: "" }
    }

    fn by_hand(self, script: &str) -> Self {
        Self { by_hand: script.into(), ..self }
    }

    fn commit(mut self, files: Value) -> Self {
        self.commits.push(files);
        self
    }

    fn becomes(self, manifests: &[String]) -> Self {
        let text = [manifests, &[config_map(self.name)]].concat().join("\n---\n");
        let path = format!("apps/{}/all.yaml", self.name);
        self.commit(json!({path: text}))
    }

    fn emptied(self) -> Self {
        self.becomes(&[])
    }
}

pub fn all() -> Vec<Case> {
    let erasing = |name| claim(name, "standard");
    let grown = |name| erasing(name).replace("ReadWriteOnce", "ReadWriteOncePod");
    let deletes = |when| format!("persistentVolumeClaimRetentionPolicy: {{{when}: Delete}}");
    vec![
        Case::new("in-use", &[erasing("used"), user_of("used")]).emptied(),
        Case::new("retained", &[claim("kept", "retain"), user_of("kept")]).emptied(),
        Case::new("made-retain", &[erasing("saved")]).by_hand("volume saved Retain").emptied(),
        Case::new("made-delete", &[claim("doomed", "retain")]).by_hand("volume doomed Delete").emptied(),
        Case::new("owner", &[warehouse("a")]).by_hand("own a-1 standard warehouse/a; own a-2 retain warehouse/a").emptied(),
        Case::new("two-owners", &[warehouse("b"), warehouse("c")])
            .by_hand("own shared standard warehouse/b warehouse/c")
            .becomes(&[warehouse("c")])
            .emptied(),
        Case::new("owner-of-a-set", &[warehouse("d")])
            .by_hand(&format!(
                r#"uid=$(k get warehouse/d --output 'jsonpath={{.metadata.uid}}')
                   printf -- '---\n%s\n' "{}" | k create --filename -"#,
                set("made", 2, &deletes("whenDeleted")).replacen(
                    "metadata: {",
                    "metadata: {ownerReferences: [{apiVersion: example.com/v1, kind: Warehouse, name: d, uid: $uid}], ",
                    1
                )
            ))
            .emptied(),
        Case::new("plain-owner", &[config_map("anchor")]).by_hand("own anchored standard configmap/anchor").emptied(),
        Case::new("protected", &[erasing("guarded")])
            .by_hand(&format!("k annotate pvc/guarded {PROTECTION} --field-manager=flux-client-side-apply"))
            .emptied(),
        Case::new("protected-by-kubectl", &[erasing("exposed")])
            .by_hand(&format!("k annotate pvc/exposed {PROTECTION}"))
            .emptied(),
        Case::new("full-namespace", &[namespace("full")])
            .by_hand("in=full; own loose standard; own spare retain; k create configmap notes")
            .emptied(),
        Case::new("light-namespace", &[namespace("light")]).by_hand("in=light; k create configmap notes").emptied(),
        Case::new("suspended", &[erasing("left")])
            .by_hand("flux suspend kustomization suspended")
            .commit(json!({"cluster/suspended.yaml": null})),
        Case { afterwards: "flux resume kustomization resumed", ..Case::new("resumed", &[erasing("late")]) }
            .by_hand("flux suspend kustomization resumed")
            .emptied(),
        Case::new("stuck", &[erasing("pending"), warehouse("e")])
            .becomes(&[warehouse("e").replace("size: 1", "size: large")])
            .becomes(&[warehouse("e")]),
        Case::new("keeping-set", &[set("keeping", 1, "")]).emptied(),
        Case::new("deleting-set", &[set("deleting", 1, &deletes("whenDeleted"))]).emptied(),
        Case::new("shrinking-set", &[set("shrinking", 2, &deletes("whenScaled"))])
            .becomes(&[set("shrinking", 1, &deletes("whenScaled"))]),
        Case::new("forced", &[erasing("replaced")])
            .by_hand("k annotate pvc/replaced kustomize.toolkit.fluxcd.io/force=enabled --field-manager=other")
            .becomes(&[grown("replaced")]),
        Case::new("definition", &[crd("Silo")])
            .by_hand(
                r#"echo '{"apiVersion": "example.com/v1", "kind": "Silo", "metadata": {"name": "f"}}' | k create --filename -
                   own f-1 standard silo/f"#,
            )
            .emptied(),
        Case::new("harmless", &[warehouse("g")])
            .by_hand("own g-1 standard warehouse/g")
            .becomes(&[warehouse("g").replace("size: 1", "size: 2")]),
        Case::new("unserved", &[]).becomes(&[object("example.com/v1", "Barn", "h", "")]).emptied(),
    ]
}

/// A Deployment whose pod mounts that PVC.
fn user_of(pvc: &str) -> String {
    let volumes = format!("volumes: [{{name: data, persistentVolumeClaim: {{claimName: {pvc}}}}}]");
    with_real_pods(&deployment(pvc, pvc), &volumes)
}

fn set(name: &str, replicas: usize, fields: &str) -> String {
    let set = stateful_set(name, &format!("podManagementPolicy: Parallel, replicas: {replicas}, {fields}"));
    with_real_pods(&set.replace("{a: b}", &format!("{{app: {name}}}")), "volumes: []")
}

fn with_real_pods(workload: &str, volumes: &str) -> String {
    let pod = format!("containers: [{{{CONTAINER}}}], terminationGracePeriodSeconds: 1, {volumes}");
    workload.replace("containers: [{name: c, image: i}]", &pod)
}

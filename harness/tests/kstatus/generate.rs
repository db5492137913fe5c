//! Seeded objects of every kind: mostly close to healthy, so that the late rules are reached, and then damaged.

use fastrand::Rng;
use serde_json::{Value, json};

const KINDS: [(&str, &str); 19] = [
    ("apps/v1", "Deployment"),
    ("extensions/v1beta1", "Deployment"),
    ("apps/v1", "ReplicaSet"),
    ("extensions/v1beta1", "ReplicaSet"),
    ("apps/v1", "DaemonSet"),
    ("extensions/v1beta1", "DaemonSet"),
    ("apps/v1", "StatefulSet"),
    ("v1", "Pod"),
    ("v1", "Service"),
    ("v1", "PersistentVolumeClaim"),
    ("v1", "ConfigMap"),
    ("v1", "Secret"),
    ("batch/v1", "Job"),
    ("batch/v1", "CronJob"),
    ("policy/v1", "PodDisruptionBudget"),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
    ("example.com/v1", "Widget"),
    ("example.com/v1", "Deployment"),
    ("extensions/v1beta1", "StatefulSet"),
];

const COUNTERS: [&str; 11] = [
    "replicas",
    "updatedReplicas",
    "readyReplicas",
    "availableReplicas",
    "currentReplicas",
    "fullyLabeledReplicas",
    "desiredNumberScheduled",
    "currentNumberScheduled",
    "updatedNumberScheduled",
    "numberAvailable",
    "numberReady",
];

pub struct Generator(pub Rng);

impl Generator {
    pub fn object(&mut self) -> Value {
        // Pods have the most branches.
        let (api_version, kind) = if self.chance(15) { ("v1", "Pod") } else { self.pick(&KINDS) };
        let (wanted, generation) = (self.0.i64(0..4), self.0.i64(1..4));
        let created = self.pick(&["2001-01-01T00:00:00Z", "2201-01-01T00:00:00Z", "2201-01-01T00:00:00+02:00", "soon"]);
        let mut object = json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"name": "a", "generation": generation, "creationTimestamp": created},
            "spec": self.spec(kind, wanted),
            "status": self.status(kind, wanted),
        });
        object["status"]["observedGeneration"] = self.near(generation).into();
        if self.chance(4) {
            object["metadata"]["deletionTimestamp"] = self.pick(&["2001-01-01T00:00:00Z", ""]).into();
        }
        while self.chance(45) {
            self.damage(&mut object);
        }
        object
    }

    fn spec(&mut self, kind: &str, wanted: i64) -> Value {
        match kind {
            "Deployment" => json!({"replicas": wanted, "progressDeadlineSeconds": self.pick(&[600, 600, i32::MAX])}),
            "StatefulSet" => {
                let partition = self.chance(50).then(|| json!({"partition": self.0.i64(-1..3)}));
                let kind = if self.chance(10) { "OnDelete" } else { "RollingUpdate" };
                json!({"replicas": wanted, "updateStrategy": {"type": kind, "rollingUpdate": partition}})
            }
            "Service" => {
                json!({"type": self.pick(&["ClusterIP", "LoadBalancer"]), "clusterIP": self.pick(&["", "None"])})
            }
            "Job" => json!({"suspend": self.chance(20), "parallelism": wanted}),
            _ => json!({"replicas": wanted}),
        }
    }

    fn status(&mut self, kind: &str, wanted: i64) -> Value {
        let mut status = match kind {
            "Pod" => {
                let phases =
                    ["Running", "Running", "Running", "Pending", "Pending", "Succeeded", "Failed", "Unknown", ""];
                let containers: Vec<_> = (0..self.0.usize(0..3)).map(|_| self.container()).collect();
                json!({"phase": self.pick(&phases), "containerStatuses": containers})
            }
            "PersistentVolumeClaim" => json!({"phase": self.pick(&["Bound", "Pending", "Lost"])}),
            "Job" => json!({"startTime": self.pick(&["2001-01-01T00:00:00Z", ""])}),
            "StatefulSet" => json!({"currentRevision": "a", "updateRevision": self.pick(&["a", "a", "b"])}),
            _ => json!({}),
        };
        if kind == "Deployment" || kind.ends_with("Set") {
            COUNTERS.iter().for_each(|counter| status[counter] = self.near(wanted).into());
        }
        status["conditions"] = self.conditions(kind).into();
        status
    }

    fn container(&mut self) -> Value {
        let waiting = json!({"waiting": {"reason": self.pick(&["CrashLoopBackOff", "ContainerCreating"])}});
        json!({"name": self.pick(&["a", ""]), "state": if self.chance(70) { waiting } else { json!({"running": {}}) }})
    }

    fn conditions(&mut self, kind: &str) -> Vec<Value> {
        let own: &[(&str, &[&str])] = match kind {
            "Deployment" => &[
                ("Progressing", &["NewReplicaSetAvailable", "NewReplicaSetAvailable", "ProgressDeadlineExceeded", "x"]),
                ("Available", &["x"]),
            ],
            "ReplicaSet" => &[("ReplicaFailure", &["x"])],
            "Pod" => &[("Ready", &["x"]), ("PodScheduled", &["Unschedulable", "Unschedulable", "x"])],
            "Job" => &[("Complete", &["x"]), ("Failed", &["x"])],
            "CustomResourceDefinition" => &[("Established", &["Installing", "x"]), ("NamesAccepted", &["x"])],
            _ => &[("Ready", &["x"])],
        };
        let general: &[(&str, &[&str])] = &[("Reconciling", &["x"]), ("Stalled", &["x"]), ("Ready", &["x"])];
        let mut conditions = Vec::new();
        for (candidates, percent) in [(own, 75), (own, 15), (general, 8)] {
            for (name, reasons) in candidates {
                if self.chance(percent) {
                    let status = self.pick(&["True", "True", "True", "False", "False", "Unknown", "true"]);
                    conditions
                        .push(json!({"type": name, "status": status, "reason": self.pick(reasons), "message": name}));
                }
            }
        }
        self.0.shuffle(&mut conditions);
        conditions
    }

    /// Removes one field or entry, at any depth, or gives it a value of another type or an extreme one.
    fn damage(&mut self, object: &mut Value) {
        let mut pointers = Vec::new();
        collect_pointers(object, "", &mut pointers);
        let Some(pointer) = self.0.choice(pointers) else { return };
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        if self.chance(35) {
            match object.pointer_mut(parent).unwrap() {
                Value::Array(items) => drop(items.remove(key.parse().unwrap())),
                fields => drop(fields.as_object_mut().unwrap().remove(key)),
            }
        } else {
            let odd = json!([null, null, true, "", "1", "a/b/c", 1, -1, 1.0, 2.5, i64::MAX, i64::MIN, u64::MAX, [], [1], {}, {"a": 1}]);
            *object.pointer_mut(&pointer).unwrap() = self.pick(odd.as_array().unwrap());
        }
    }

    fn near(&mut self, number: i64) -> i64 {
        if self.chance(14) { number + self.pick(&[-1, -1, 1]) } else { number }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())].clone()
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.0.u8(..100) < percent
    }
}

fn collect_pointers(value: &Value, at: &str, pointers: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten().map(|(key, field)| (key.clone(), field));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    for (key, child) in fields.chain(items) {
        pointers.push(format!("{at}/{key}"));
        collect_pointers(child, &format!("{at}/{key}"), pointers);
    }
}

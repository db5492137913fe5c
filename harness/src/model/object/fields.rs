//! Finds the fields of a manifest that an object does not have, allowing for what Kubernetes adds and respells.

use serde_json::Value;

/// Under these, each key and each value is the user's own and is stored as written.
const VERBATIM: [&str; 3] = ["/metadata/", "/data/", "/binaryData/"];

/// The JSON pointers of the values in `manifest` that `live` lacks. Of the metadata, only labels and annotations count.
pub fn unmet(manifest: &Value, live: &Value) -> Vec<String> {
    let mut unmet = Vec::new();
    for (key, wanted) in manifest.as_object().into_iter().flatten() {
        match key.as_str() {
            "apiVersion" | "kind" | "status" => {}
            "metadata" => {
                for key in ["labels", "annotations"] {
                    compare(&format!("/metadata/{key}"), &wanted[key], &live["metadata"][key], &mut unmet);
                }
            }
            _ => compare(&child("", key), wanted, &live[key], &mut unmet),
        }
    }
    unmet
}

/// Whether `pointer` is `ancestor` or leads through it.
pub fn is_within(pointer: &str, ancestor: &str) -> bool {
    pointer.strip_prefix(ancestor).is_some_and(|below| below.is_empty() || below.starts_with('/'))
}

fn compare(path: &str, wanted: &Value, live: &Value, unmet: &mut Vec<String>) {
    match wanted {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| compare(&child(path, key), field, &live[key], unmet))
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                unmet.extend(unmet_in_list(&format!("{path}/{index}"), item, &live[index], live));
            }
        }
        _ if is_met(path, wanted, live) => {}
        _ => unmet.push(path.into()),
    }
}

/// Others may add items to a list, so the one that comes closest counts. The one in the same place is tried first.
fn unmet_in_list(path: &str, wanted: &Value, in_its_place: &Value, list: &Value) -> Vec<String> {
    let against = |live: &Value| {
        let mut unmet = Vec::new();
        compare(path, wanted, live, &mut unmet);
        unmet
    };
    let first = against(in_its_place);
    let others = list.as_array().filter(|_| !first.is_empty()).into_iter().flatten().map(against);
    [first.clone()].into_iter().chain(others).min_by_key(Vec::len).unwrap_or(first)
}

fn is_met(path: &str, wanted: &Value, live: &Value) -> bool {
    if wanted.is_null() || wanted == live {
        return true;
    }
    if VERBATIM.iter().any(|prefix| path.starts_with(prefix)) {
        return false;
    }
    // Go cannot tell these from a field that is left out, so they are dropped or given the default.
    let is_unset =
        *wanted == "" || (*wanted == 0 && !path.ends_with("/replicas")) || (*wanted == false && live.is_null());
    is_unset || quantity(wanted).zip(quantity(live)).is_some_and(|(a, b)| (a - b).abs() <= a.abs() * 1e-12)
}

/// The API server writes `0.5` as `500m`, and `1024Mi` as `1Gi`.
pub fn quantity(value: &Value) -> Option<f64> {
    let Some(text) = value.as_str() else { return value.as_f64() };
    let number = text.trim_end_matches(char::is_alphabetic);
    let power = |units: &[&str]| units.iter().position(|unit| *unit == &text[number.len()..]).map(|power| power as i32);
    let decimal = power(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]).map(|power| 1000_f64.powi(power - 3));
    let binary = power(&["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]).map(|power| 1024_f64.powi(power));
    Some(number.parse::<f64>().ok()? * decimal.or(binary)?)
}

pub fn child(path: &str, key: &str) -> String {
    format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("{data: {a: x}}", "{data: {a: x, b: z}}", "")]
    #[case("{data: {a: x, b: z}}", "{data: {a: w}}", "/data/a /data/b")]
    #[case("{data: {a: '1.10', b: ''}}", "{data: {a: '1.1', b: old}}", "/data/a /data/b")]
    #[case("{metadata: {namespace: a, labels: {a/b: c}}, status: {a: b}}", "{}", "/metadata/labels/a~1b")]
    #[case("{spec: {a: null, b: '', c: 0, d: false, e: [], f: {}}}", "{spec: {b: default, c: 80}}", "")]
    #[case(
        "{spec: {replicas: 0, paused: false}}",
        "{spec: {replicas: 2, paused: true}}",
        "/spec/paused /spec/replicas"
    )]
    #[case("{spec: {cpu: 0.5, memory: 1024Mi, disk: 1e3}}", "{spec: {cpu: 500m, memory: 1Gi, disk: 1k}}", "")]
    #[case("{spec: {memory: 1Gi}}", "{spec: {memory: 1G}}", "/spec/memory")]
    #[case("{spec: {all: [{name: a, tag: v1}]}}", "{spec: {all: [{name: added}, {name: a, tag: v1}]}}", "")]
    #[case(
        "{spec: {all: [{name: a, tag: v2}]}}",
        "{spec: {all: [{name: added}, {name: a, tag: v1}]}}",
        "/spec/all/0/tag"
    )]
    fn finds_what_is_not_live(#[case] manifest: &str, #[case] live: &str, #[case] expected: &str) {
        let [manifest, live] = [manifest, live].map(|text| crate::model::yaml::parse(text).unwrap());
        assert_eq!(unmet(&manifest, &live).join(" "), expected);
    }

    #[test]
    fn a_pointer_is_within_whole_keys_only() {
        assert_eq!(["/data", "/data/a", "/data/ab"].map(|it| is_within("/data/ab", it)), [true, false, true]);
    }
}

//! Keeps a Helm chart from fetching other charts, and a packaged one from fetching parts of its schema.

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use super::schema;
use crate::model::text::decode_lossy;
use crate::model::{archive, yaml};

/// Each of these can say where a dependency is to be fetched from. The first that lists any decides.
pub const DESCRIPTIONS: [&str; 4] = ["requirements.lock", "Chart.lock", "requirements.yaml", "Chart.yaml"];
/// How many archives may lie within each other.
const MAX_DEPTH: usize = 8;

/// Goes through a packaged chart and those inside it.
pub struct Repacker {
    /// What all of them together may still unpack to.
    room: usize,
    pub has_loosened_a_schema: bool,
}

impl Repacker {
    pub fn new() -> Self {
        Self { room: archive::MAX_UNPACKED_BYTES, has_loosened_a_schema: false }
    }

    /// `None` if it has no schema. Otherwise it is packed anew, so that Helm reads just what was checked here.
    pub fn repack(&mut self, packed: &[u8], depth: usize) -> Result<Option<Vec<u8>>> {
        ensure!(depth < MAX_DEPTH, "more than {MAX_DEPTH} archives lie within each other");
        let plain = archive::gunzip(packed, self.room)?;
        self.room -= plain.len();
        let text = String::from_utf8_lossy(&plain);
        if !text.contains(schema::FILE) && !text.contains(".tgz") {
            return Ok(None);
        }
        let mut tree = archive::untar(&plain)?;
        for (path, content) in tree.clone().files() {
            if path.ends_with(schema::FILE) {
                let (schema, is_loosened) = schema::without_outside_references(&decode_lossy(content));
                self.has_loosened_a_schema |= is_loosened;
                tree.insert(path, schema);
            } else if path.ends_with(".tgz")
                && let Some(inner) = self.repack(content, depth + 1)?
            {
                tree.insert(path, inner);
            }
        }
        Ok(Some(archive::gzip(&tree.to_tar()?)?))
    }
}

/// As JSON, so that Flux reads just what was checked here. A dependency that is not in `charts/` is then missing.
pub fn without_remote_dependencies(description: &str) -> String {
    let mut description = yaml::first_leniently(description).unwrap_or_default();
    if let Some(fields) = description.as_object_mut() {
        keep_only_if(fields, "dependencies", Value::is_array);
    }
    let dependencies = description.get_mut("dependencies").and_then(Value::as_array_mut).into_iter().flatten();
    for dependency in dependencies.filter_map(Value::as_object_mut) {
        keep_only_if(dependency, "repository", |url| url.as_str().is_some_and(|url| url.starts_with("file://")));
    }
    description.to_string()
}

/// Go also takes a key in another letter case, and for some letters that includes signs beyond ASCII.
fn keep_only_if(fields: &mut Map<String, Value>, name: &str, is_safe: fn(&Value) -> bool) {
    fields.retain(|key, value| key.is_ascii() && (!key.eq_ignore_ascii_case(name) || (key == name && is_safe(value))));
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[test]
    fn the_schema_of_a_chart_inside_a_chart_is_checked_too_up_to_a_depth() {
        let pack = |name: &str, content: &[u8]| archive::gzip(&archive::tar([(name, content)]).unwrap()).unwrap();
        let innermost = pack("db/values.schema.json", br#"{"$ref": "http://a.example"}"#);
        let nested = |depth| (0..depth).fold(innermost.clone(), |inner, _| pack("web/charts/db.tgz", &inner));

        let mut repacker = Repacker::new();
        let outer = archive::unpack(&repacker.repack(&nested(1), 0).unwrap().unwrap()).unwrap();
        let inner = archive::unpack(outer.file("web/charts/db.tgz").unwrap()).unwrap();
        assert!(inner.file("db/values.schema.json").unwrap() == "{}" && repacker.has_loosened_a_schema);
        assert!(Repacker::new().repack(&nested(MAX_DEPTH), 0).is_err());
    }

    #[rstest]
    #[case("dependencies: [{name: a, repository: 'file://../a'}]", true)]
    #[case("dependencies: [{name: a, repository: 'http://a'}]", false)]
    #[case("Dependencies: [{name: a, repository: 'http://a'}]", false)]
    #[case("dependencies: [{name: a, repo\u{17f}itory: 'http://a'}]", false)]
    #[case("dependencies: [{name: a, repository: 'http://a'", false)]
    fn only_a_local_repository_is_kept(#[case] description: &str, #[case] is_kept: bool) {
        assert_eq!(super::without_remote_dependencies(description).contains("://"), is_kept);
    }
}

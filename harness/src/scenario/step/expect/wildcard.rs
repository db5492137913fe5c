//! `*` in an expectation, for names that end in a hash.

use anyhow::Result;
use itertools::Itertools;

use crate::lab::Lab;
use crate::model::object::{Kind, ObjectId, ObjectPattern, Objects};

/// Replaces each name that has a `*` by the `candidates` that it matches. One that matches none stays as it is, and
/// so stands for an object that is not there.
pub async fn expand<'a>(
    names: impl IntoIterator<Item = &'a Objects>,
    candidates: impl Fn() -> Vec<ObjectId>,
    lab: &Lab,
) -> Result<Vec<ObjectId>> {
    let mut expanded = Vec::new();
    for id in lab.recorder.resolve_all(names.into_iter().map(|it| &it.0).collect::<Vec<_>>()).await? {
        let matches = if id.to_string().contains('*') { matching(&id, candidates())? } else { Vec::new() };
        if matches.is_empty() {
            expanded.push(id);
        } else {
            expanded.extend(matches);
        }
    }
    Ok(expanded.into_iter().unique().collect_vec())
}

fn matching(wildcard: &ObjectId, mut candidates: Vec<ObjectId>) -> Result<Vec<ObjectId>> {
    let pattern = ObjectPattern::try_from(wildcard)?;
    candidates.retain(|id| pattern.matches(id) && !is_root_certificate(id));
    Ok(candidates)
}

/// Every namespace gets one on kind and none on the embedded backend, and the two have to give the same verdict.
fn is_root_certificate(id: &ObjectId) -> bool {
    id.is(Kind::CONFIG_MAP) && id.name == "kube-root-ca.crt"
}

#[cfg(test)]
mod tests {
    use crate::flux::story::map;

    #[test]
    fn a_star_leaves_out_the_certificate_that_kubernetes_publishes() {
        let matches = super::matching(&map("*"), vec![map("kube-root-ca.crt"), map("mine")]).unwrap();
        assert_eq!(matches, [map("mine")]);
    }
}

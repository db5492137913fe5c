//! What holds for any name, pattern and range. The seed is fixed, so every run tries the same cases.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use semver::Version;

use super::object::{ObjectId, ObjectName, ObjectPattern};
use super::version::{Range, Spec};

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1664), failure_persistence: None, ..ProptestConfig::default() }
}

prop_compose! {
    fn id()(
        kind in "[A-Z][A-Za-z0-9]{0,6}",
        group in r"|apps|[a-z]{1,3}\.io",
        namespace in "([a-c][a-c0-9-]{0,3})?",
        name in r"[a-c][a-c0-9._:+(\[é-]{0,6}",
    ) -> ObjectId {
        ObjectId { kind, group, namespace, name }
    }
}

fn version() -> impl Strategy<Value = Version> {
    (0..3u64, 8..12u64, 0..3u64).prop_map(|(major, minor, patch)| Version::new(major, minor, patch))
}

fn pattern(id: &ObjectId) -> ObjectPattern {
    id.to_string().parse().unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_printed_object_reads_back(id in id()) {
        prop_assert_eq!(id.to_string().parse::<ObjectName>().unwrap().in_group(&id.group), id);
    }

    #[test]
    fn any_text_is_a_name_as_written_or_is_refused(text in r"[A-Ba-b./* %é]{0,9}") {
        prop_assert!(text.parse::<ObjectName>().map_or(true, |name| name.to_string() == text));
    }

    #[test]
    fn an_inventory_id_reads_back(id in id(), rbac_name in "[a-c]([_:][a-c]){0,3}") {
        let role = ObjectId { group: "rbac.authorization.k8s.io".into(), name: rbac_name.clone(), ..id.clone() };
        for (written, id) in [(id.name.clone(), id), (rbac_name.replace(':', "__"), role)] {
            let entry = format!("{}_{written}_{}_{}", id.namespace, id.group, id.kind);
            prop_assert_eq!(ObjectId::from_inventory(&entry), Some(id));
        }
    }

    #[test]
    fn a_pattern_without_a_star_matches_its_object_alone(id in id(), other in id()) {
        prop_assert!(pattern(&id).matches(&id));
        let (name, namespace) = (other.name, other.namespace);
        for changed in [ObjectId { name, ..id.clone() }, ObjectId { namespace, ..id.clone() }] {
            prop_assert_eq!(pattern(&id).matches(&changed), changed == id);
        }
    }

    #[test]
    fn a_star_stands_for_the_rest_of_a_name(id in id(), name in r"[a-c][a-c.]{0,3}") {
        let (prefix, starred) = (&id.name[..1], ObjectId { name: format!("{}*", &id.name[..1]), ..id.clone() });
        let expected = name.starts_with(prefix);
        prop_assert_eq!(pattern(&starred).matches(&ObjectId { name, ..id }), expected);
    }

    #[test]
    fn a_range_means_what_its_comparisons_say(
        (low, high, exact, tested) in (version(), version(), version(), version()),
        (v, comma, pre) in ("v?", ", ?| ", "(-rc\\.1)?"),
    ) {
        let range: Range = format!(">={v}{low}{comma}<{v}{high} || {v}{exact}").parse().unwrap();
        let spec: Spec = format!("{v}{tested}{pre}").parse().unwrap();
        prop_assert_eq!(range.contains(&spec), (low..high).contains(&tested) || tested == exact);
    }
}

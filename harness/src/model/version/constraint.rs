//! Version constraints as Helm and source-controller read them. Cargo's dialect differs in most details.

use std::str::FromStr;

use itertools::Itertools;
use semver::Version;

use super::parse_release;

const OPERATOR_SIGNS: &str = "<>=!~^";

/// Comparisons joined by commas or spaces (and), and by `||` (or).
#[derive(Debug)]
pub struct Constraint(Vec<Vec<Comparison>>);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is no version, and no range of versions")]
pub struct ConstraintError(String);

#[derive(Debug)]
struct Comparison {
    operator: Operator,
    /// With zero for each number that is left open.
    version: Version,
    /// How many numbers come before the first that is left open, as the last is in `1.2` and `1.2.x`.
    given: usize,
}

#[derive(Clone, Copy, Debug, strum::EnumString)]
enum Operator {
    #[strum(serialize = "", serialize = "=")]
    Equal,
    #[strum(serialize = "!=")]
    Other,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=", serialize = "=<")]
    AtMost,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=", serialize = "=>")]
    AtLeast,
    #[strum(serialize = "~", serialize = "~>")]
    Tilde,
    #[strum(serialize = "^")]
    Caret,
}

impl Constraint {
    /// The newest of the candidates that it allows, or the last of several equally new ones.
    pub fn newest<T>(&self, candidates: impl IntoIterator<Item = T>, version: impl Fn(&T) -> String) -> Option<T> {
        let versioned = candidates.into_iter().filter_map(|each| Some((parse_release(&version(&each))?, each)));
        let allowed = versioned.filter(|(version, _)| self.allows(version));
        allowed.max_by(|(one, _), (other, _)| one.cmp_precedence(other)).map(|(_, newest)| newest)
    }

    /// A pre-release is allowed only by comparisons among which one names a pre-release.
    fn allows(&self, version: &Version) -> bool {
        self.0.iter().any(|comparisons| {
            let takes_pre_releases = comparisons.iter().any(|comparison| !comparison.version.pre.is_empty());
            (version.pre.is_empty() || takes_pre_releases) && comparisons.iter().all(|each| each.holds_for(version))
        })
    }
}

impl Comparison {
    fn parse(operator: &str, text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (core, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
        let given = core.split('.').take_while(|part| !["x", "X", "*"].contains(part)).collect_vec();
        let numbers = given.iter().copied().pad_using(3, |_| "0").join(".");
        Some(Self { operator: operator.parse().ok()?, version: (numbers + suffix).parse().ok()?, given: given.len() })
    }

    fn holds_for(&self, version: &Version) -> bool {
        let [own, other] = [&self.version, version].map(|version| [version.major, version.minor, version.patch]);
        let shares = |count: usize| own[..count] == other[..count];
        let order = version.cmp_precedence(&self.version);
        let is_within = if self.given == 3 { order.is_eq() } else { order.is_ge() && shares(self.given) };
        match self.operator {
            Operator::Equal => is_within,
            Operator::Other => !is_within,
            Operator::Less => order.is_lt(),
            Operator::AtMost => order.is_lt() || is_within,
            Operator::Greater => order.is_gt() && (!is_within || self.given == 0),
            Operator::AtLeast => order.is_ge(),
            Operator::Tilde => order.is_ge() && shares(self.given.min(2)),
            Operator::Caret => {
                let up_to_first_nonzero = own.iter().position(|number| *number != 0).map_or(3, |place| place + 1);
                order.is_ge() && shares(self.given.min(up_to_first_nonzero))
            }
        }
    }
}

fn comparisons(text: &str) -> Option<Vec<Comparison>> {
    let mut found = Vec::new();
    let mut rest = text.trim();
    let mut ends_a_span = false;
    loop {
        let (operator, after) = rest.split_at(rest.find(|sign| !OPERATOR_SIGNS.contains(sign))?);
        let after = after.trim_start();
        let (version, after) = after.split_at(after.find([' ', ',']).unwrap_or(after.len()));
        rest = after.trim_start_matches([' ', ',']);
        // `1.2 - 1.4` is `>=1.2 <=1.4`.
        let span_end = rest.strip_prefix("- ");
        let operator = match span_end {
            Some(_) => ">=",
            None if ends_a_span => "<=",
            None => operator,
        };
        found.push(Comparison::parse(operator, version)?);
        (rest, ends_a_span) = (span_end.unwrap_or(rest), span_end.is_some());
        if rest.is_empty() {
            return Some(found);
        }
    }
}

impl FromStr for Constraint {
    type Err = ConstraintError;

    fn from_str(text: &str) -> Result<Self, ConstraintError> {
        let alternatives = text.split("||").map(comparisons).collect::<Option<_>>();
        alternatives.map(Self).ok_or_else(|| ConstraintError(text.into()))
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const PUBLISHED: &str = "0.0.3 0.0.4 0.2.3 0.2.9 0.3.0 1.2.0 v1.2.7 1.3.0+b 1.9 2.0.0 2.1.0-rc.1 latest";

    #[rstest]
    #[case("*", Some("2.0.0"))]
    #[case(">=0.0.0-0", Some("2.1.0-rc.1"))]
    #[case("1.2.0", Some("1.2.0"))]
    #[case("v1.3.0", Some("1.3.0+b"))]
    #[case("1.2", Some("v1.2.7"))]
    #[case("1.x", Some("1.3.0+b"))]
    #[case("~1.2.1", Some("v1.2.7"))]
    #[case("~> 1", Some("1.3.0+b"))]
    #[case("^1.2.0", Some("1.3.0+b"))]
    #[case("^0.2.3", Some("0.2.9"))]
    #[case("^0.0.3", Some("0.0.3"))]
    #[case("^0", Some("0.3.0"))]
    #[case("<=1.2", Some("v1.2.7"))]
    #[case(">1.2, <1.3.0", None)]
    #[case(">= 1.0.0 < 2.0.0 != 1.3.x", Some("v1.2.7"))]
    #[case("0.1 - 1.2", Some("v1.2.7"))]
    #[case("0.2.x || 5.x", Some("0.2.9"))]
    #[case(">2.0.0", None)]
    fn picks_the_newest(#[case] constraint: &str, #[case] expected: Option<&str>) {
        let constraint: Constraint = constraint.parse().unwrap();
        assert_eq!(constraint.newest(PUBLISHED.split(' '), ToString::to_string), expected);
    }

    #[rstest]
    fn refuses(#[values("", ">", "latest", "1.2.3.4", "<>1", "1 ||")] text: &str) {
        assert!(text.parse::<Constraint>().is_err());
    }
}

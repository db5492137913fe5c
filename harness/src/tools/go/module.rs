//! What a release's `go.mod` asks of a build.

use semver::Version;
use serde::Deserialize;

use crate::tools::error::{Error, Result};

/// The first Go that can fetch another toolchain.
const SWITCHES: Version = Version::new(1, 21, 0);
/// The first Go that has `go get -tool`.
const HAS_TOOLS: Version = Version::new(1, 24, 0);
/// The patch releases that the controllers are known to build with. Proxies do not always serve a `.0`.
const PREFERRED: [Version; 1] = [Version::new(1, 27, 3)];

/// The output of `go mod edit -json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct GoMod {
    replace: Option<Vec<Replace>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Replace {
    old: Module,
    new: Module,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Module {
    path: String,
    version: Option<String>,
}

impl GoMod {
    /// Arguments for `go mod edit -replace`. The local `./api` is left out: it is published as a module too.
    pub fn replacements(&self) -> Vec<String> {
        let versioned = self.replace.iter().flatten().filter(|replace| replace.new.version.is_some());
        versioned.map(|Replace { old, new }| format!("{}={}", old.query(), new.query())).collect()
    }
}

impl Module {
    fn query(&self) -> String {
        self.version.as_ref().map_or_else(|| self.path.clone(), |version| format!("{}@{version}", self.path))
    }
}

/// The toolchain to fetch, if the `local` one (`go1.26.8`) is too old for this `go.mod`.
pub fn toolchain(local: &str, go_mod: &str) -> Result<Option<String>> {
    let declared = go_mod.lines().find_map(|line| version(line.strip_prefix("go ")?));
    let needed = declared.unwrap_or(HAS_TOOLS).max(HAS_TOOLS);
    match local.strip_prefix("go").and_then(version) {
        Some(local) if local < SWITCHES => Err(Error::unusable(
            format!("Go {local}"),
            "is too old; install a newer one, or pass --install-from releases",
        )),
        Some(local) if local < needed => {
            let preferred = PREFERRED.into_iter().find(|known| known.minor == needed.minor && *known >= needed);
            Ok(Some(format!("go{}", preferred.unwrap_or(needed))))
        }
        // A development build has no release number, and is taken to be new enough.
        _ => Ok(None),
    }
}

/// Reads `1.27`, `1.27.3` or `1.27rc1`, and ignores what follows.
fn version(text: &str) -> Option<Version> {
    let numbers = text.trim().split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
    let mut numbers = numbers.split('.').map(|number| number.parse().ok());
    Some(Version::new(numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("go1.26.8", "1.25.0", None)]
    #[case("go1.26.8", "1.27.0", Some("go1.27.3"))]
    #[case("go1.27.1 X:jsonv2", "1.27.0", None)]
    #[case("go1.27.1", "1.27.5", Some("go1.27.5"))]
    #[case("go1.26.8", "1.28", Some("go1.28.0"))]
    #[case("go1.22.2", "1.20", Some("go1.24.0"))]
    #[case("devel go1.29-abcdef", "1.27.0", None)]
    fn switches_only_when_too_old(#[case] local: &str, #[case] declared: &str, #[case] expected: Option<&str>) {
        assert_eq!(toolchain(local, &format!("module m\n\ngo {declared}\n")).unwrap().as_deref(), expected);
    }

    #[test]
    fn a_go_that_cannot_switch_is_named() {
        assert!(toolchain("go1.19.8", "go 1.27.0").unwrap_err().to_string().starts_with("Go 1.19.8 is too old"));
    }

    #[test]
    fn repeats_only_versioned_replacements() {
        let go_mod = serde_json::json!({"Replace": [
            {"Old": {"Path": "m/api"}, "New": {"Path": "./api"}},
            {"Old": {"Path": "a"}, "New": {"Path": "b", "Version": "v2.0.0"}},
            {"Old": {"Path": "c", "Version": "v1.0.0"}, "New": {"Path": "c", "Version": "v1.0.1"}},
        ]});
        let go_mod: GoMod = serde_json::from_value(go_mod).unwrap();
        assert_eq!(go_mod.replacements(), ["a=b@v2.0.0", "c@v1.0.0=c@v1.0.1"]);
    }
}

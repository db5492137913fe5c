//! A coverage profile of Go's.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use serde::Serialize;

/// By the file's import path.
pub struct Profile(BTreeMap<String, Vec<Block>>);

/// Statements that run together.
struct Block {
    lines: RangeInclusive<u32>,
    statements: u32,
    was_reached: bool,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub reached: u32,
    pub statements: u32,
}

impl Profile {
    pub fn parse(text: &str) -> Result<Self> {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for line in text.lines().filter(|line| !line.starts_with("mode:")) {
            let (file, block) =
                Block::parse(line).with_context(|| format!("`{line}` is no line of a coverage profile"))?;
            files.entry(file.to_owned()).or_default().push(block);
        }
        Ok(Self(files))
    }

    pub fn by_package(&self) -> BTreeMap<&str, Tally> {
        let mut packages = BTreeMap::<_, Tally>::new();
        for (file, blocks) in &self.0 {
            let tally = packages.entry(file.rsplit_once('/').map_or("", |(package, _)| package)).or_default();
            for block in blocks {
                tally.statements += block.statements;
                tally.reached += if block.was_reached { block.statements } else { 0 };
            }
        }
        packages
    }

    /// Whether the line has a statement that no run reached. In a file without counters, any line may have.
    pub fn lacks(&self, file: &str, line: u32) -> bool {
        let Some(blocks) = self.0.get(file) else { return true };
        // The line of an `if` ends one block and begins the next, and was reached if the first was.
        let mut on_the_line = blocks.iter().filter(|block| block.lines.contains(&line)).peekable();
        on_the_line.peek().is_some() && on_the_line.all(|block| !block.was_reached)
    }
}

impl Block {
    /// From `FILE:LINE.COLUMN,LINE.COLUMN STATEMENTS COUNT`.
    fn parse(line: &str) -> Option<(&str, Self)> {
        let (file, rest) = line.rsplit_once(':')?;
        let numbers: Vec<u64> = rest.split(['.', ',', ' ']).map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let [first, _, last, _, statements, count] = numbers[..] else { return None };
        let lines = first.try_into().ok()?..=last.try_into().ok()?;
        Some((file, Self { lines, statements: statements.try_into().ok()?, was_reached: count > 0 }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROFILE: &str = "mode: atomic
example.com/m/a/a.go:3.10,5.12 2 7
example.com/m/a/a.go:5.12,7.3 1 0
example.com/m/b/b.go:1.1,2.1 4 0
";

    #[test]
    fn it_counts_statements_by_package() {
        let profile = Profile::parse(PROFILE).unwrap();
        assert_eq!(profile.by_package()["example.com/m/a"], Tally { reached: 2, statements: 3 });
        assert!(Profile::parse("a.go:1.1,2 4").is_err());
    }

    #[test]
    fn a_line_is_lacking_if_it_has_statements_and_none_ran() {
        let profile = Profile::parse(PROFILE).unwrap();
        assert_eq!(Vec::from_iter((1..10).filter(|line| profile.lacks("example.com/m/a/a.go", *line))), [6, 7]);
        assert!(profile.lacks("example.com/m/uncounted.go", 1));
    }
}

//! Post-build substitution: the part of a shell's `${…}` that Flux knows.

use std::collections::BTreeMap;

use super::glob;

pub type Variables = BTreeMap<String, String>;

/// A variable that is not set counts as empty.
pub fn expand(text: &str, variables: &Variables) -> Result<String, String> {
    Expander { rest: text, variables }.word(&[], &["$$"])
}

struct Expander<'a> {
    rest: &'a str,
    variables: &'a Variables,
}

impl Expander<'_> {
    /// Expands up to one of `ends`, or to the end of the text. Each of `escapes` stands for its second character.
    fn word(&mut self, ends: &[char], escapes: &[&str]) -> Result<String, String> {
        let mut word = String::new();
        while let Some(next) = self.rest.chars().next().filter(|next| !ends.contains(next)) {
            if let Some(escape) = self.take(escapes) {
                word += &escape[1..];
            } else if self.take(&["${"]).is_some() {
                word += &self.expression()?;
            } else {
                word.push(next);
                self.rest = &self.rest[next.len_utf8()..];
            }
        }
        Ok(word)
    }

    /// Reads from after `${` to after `}`.
    fn expression(&mut self) -> Result<String, String> {
        let start = self.rest.lines().next().unwrap_or_default();
        let malformed = || format!("`${{{start}` is not a substitution");
        let counts = self.take(&["#"]).is_some();
        let length = self.rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        let (name, rest) = self.rest.split_at(length);
        self.rest = rest;
        let value = self.variables.get(name).map_or("", String::as_str);
        let result = if counts { value.len().to_string() } else { self.operate_on(value)? };
        self.take(&["}"]).filter(|_| !name.is_empty()).map(|_| result).ok_or_else(malformed)
    }

    fn operate_on(&mut self, value: &str) -> Result<String, String> {
        const DEFAULTS: [&str; 5] = [":=", ":-", ":?", ":+", "="];
        const IN_REPLACEMENTS: [&str; 3] = ["$$", r"\/", r"\\"];
        Ok(if self.take(&DEFAULTS).is_some() {
            let default = self.word(&['}'], &[])?;
            if value.is_empty() { default } else { value.into() }
        } else if self.take(&[":"]).is_some() {
            let offset = self.word(&[':', '}'], &[])?;
            let length = self.take(&[":"]).map(|_| self.word(&['}'], &[])).transpose()?;
            substring(value, &offset, length.as_deref()).unwrap_or_else(|| value.into())
        } else if let Some(operator) = self.take(&["^^", "^", ",,", ","]) {
            let first = value.chars().next().map_or(0, char::len_utf8);
            let (changed, kept) = value.split_at(if operator.len() == 2 { value.len() } else { first });
            (if operator.starts_with('^') { changed.to_uppercase() } else { changed.to_lowercase() }) + kept
        } else if let Some(operator) = self.take(&["##", "#", "%%", "%"]) {
            trim(value, operator, &self.word(&['}'], &[])?).into()
        } else if let Some(operator) = self.take(&["//", "/#", "/%", "/"]) {
            let old = self.word(&['/'], &IN_REPLACEMENTS)?;
            self.rest = self.rest.trim_start_matches('/');
            replace(value, operator, &old, &self.word(&['}'], &IN_REPLACEMENTS)?)
        } else {
            value.into()
        })
    }

    fn take<'w>(&mut self, words: &[&'w str]) -> Option<&'w str> {
        let word = words.iter().find(|word| self.rest.starts_with(**word))?;
        self.rest = &self.rest[word.len()..];
        Some(word)
    }
}

/// In bytes. A negative number counts from the end. `None` if one is no number.
fn substring(value: &str, offset: &str, length: Option<&str>) -> Option<String> {
    let position = |number: isize, from: usize| {
        if number < 0 { value.len() } else { from }.saturating_add_signed(number).min(value.len())
    };
    let start = position(offset.parse().ok()?, 0);
    let end = length.map_or(Some(value.len()), |length| Some(position(length.parse().ok()?, start)))?;
    Some(String::from_utf8_lossy(&value.as_bytes()[start..end.max(start)]).into())
}

/// `#` removes a prefix and `%` a suffix: the shortest that matches and is not empty, or the longest if doubled.
fn trim<'a>(value: &'a str, operator: &str, pattern: &str) -> &'a str {
    let Some(pattern) = glob(pattern) else { return value };
    let cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let cuts = cuts.map(|(front, back)| if operator.starts_with('#') { (front, back) } else { (back, front) });
    let kept = cuts.filter(|(removed, _)| !removed.is_empty() && pattern.is_match(removed)).map(|(_, kept)| kept);
    if operator.len() == 2 { kept.min_by_key(|it| it.len()) } else { kept.max_by_key(|it| it.len()) }.unwrap_or(value)
}

fn replace(value: &str, operator: &str, old: &str, new: &str) -> String {
    match operator {
        "//" => value.replace(old, new),
        "/" => value.replacen(old, new, 1),
        // Flux leaves the value as it is when an anchored replacement is empty.
        "/#" if !new.is_empty()
            && let Some(rest) = value.strip_prefix(old) =>
        {
            format!("{new}{rest}")
        }
        "/%" if !new.is_empty()
            && let Some(rest) = value.strip_suffix(old) =>
        {
            format!("{rest}{new}")
        }
        _ => value.into(),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("a-${V}-$V-${UNSET}", "a-web.eu.prod-$V-")]
    #[case("$${V} $$ $", "${V} $ $")]
    #[case("${UNSET:=a} ${UNSET:-${V%%.*}-b} ${UNSET=c} ${V:=d}", "a web-b c web.eu.prod")]
    #[case("${V:4} ${V:0:3} ${V:0:-1} ${V:20} ${V:4:-20} ${V:x}", "eu.prod web web.eu.pro   web.eu.prod")]
    #[case("${V^} ${V^^} ${UP,} ${UP,,} ${#V}", "Web.eu.prod WEB.EU.PROD aB ab 11")]
    #[case("${V#*.} ${V##*.} ${V%.*} ${V%%.*} ${V#x}", "eu.prod prod web.eu web web.eu.prod")]
    #[case(
        "${V/./-} ${V//./-} ${V//./} ${V/#web/db} ${V/%prod/qa}",
        "web-eu.prod web-eu-prod webeuprod db.eu.prod web.eu.qa"
    )]
    #[case(r"${V//./\/}", "web/eu/prod")]
    fn expands(#[case] text: &str, #[case] expected: &str) {
        let variables = [("V", "web.eu.prod"), ("UP", "AB")].map(|(name, value)| (name.into(), value.into()));
        assert_eq!(expand(text, &variables.into()).unwrap(), expected);
    }

    #[rstest]
    fn refuses(#[values("${V", "${}", "${V W}", "${V:=a")] text: &str) {
        assert_eq!(expand(text, &Variables::new()).unwrap_err(), format!("`{text}` is not a substitution"));
    }
}

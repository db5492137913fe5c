//! Reads fields from an object that may have any shape.
//!
//! A counter of the wrong type counts as absent. Generations, the deletion time and conditions have to be right.

use serde_json::Value;

use super::{Health, Status};

/// Why an object cannot be judged.
pub struct Malformed(pub String);

#[derive(Clone, Copy)]
pub struct View<'a>(pub &'a Value);

pub struct Condition<'a> {
    pub kind: &'a str,
    pub status: &'a str,
    pub reason: &'a str,
    message: &'a str,
}

impl<'a> View<'a> {
    /// Empty if absent.
    pub fn text(self, pointer: &str) -> &'a str {
        self.0.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }

    pub fn number(self, pointer: &str) -> Option<i64> {
        self.0.pointer(pointer)?.as_i64()
    }

    /// A counter in the status, which controllers leave out while it is zero.
    pub fn count(self, field: &str) -> i64 {
        self.0["status"][field].as_i64().unwrap_or(0)
    }

    /// A field that, if it is there, has to be what `read` accepts. Below a `null` nothing is there.
    pub fn strict<T>(
        self,
        pointer: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
        expected: &str,
    ) -> Result<Option<T>, Malformed> {
        let is_not = |path: &[&str], what| Malformed(format!("{} is not {what}", path.join(".")));
        let path: Vec<_> = pointer.split('/').skip(1).collect();
        let mut value = self.0;
        for (depth, key) in path.iter().enumerate() {
            match value.get(key) {
                Some(field) => value = field,
                None if value.is_object() || value.is_null() => return Ok(None),
                None => return Err(is_not(&path[..depth], "a map")),
            }
        }
        read(value).map(Some).ok_or_else(|| is_not(&path, expected))
    }

    pub fn strict_number(self, pointer: &str) -> Result<Option<i64>, Malformed> {
        self.strict(pointer, Value::as_i64, "a whole number")
    }

    pub fn group_and_kind(self) -> Result<(&'a str, &'a str), Malformed> {
        let refuse = |why: &str| Err(Malformed(why.into()));
        match (&self.text("/apiVersion").split('/').collect::<Vec<_>>()[..], self.text("/kind")) {
            _ if !self.0.is_object() => refuse("it is not an object"),
            (_, "") => refuse("it has no kind"),
            ([_], kind) => Ok(("", kind)),
            ([group, _], kind) => Ok((group, kind)),
            _ => refuse("its apiVersion has more than one `/`"),
        }
    }

    pub fn conditions(self) -> Result<Vec<Condition<'a>>, Malformed> {
        let list = |value: &'a Value| if value.is_null() { Some(&[][..]) } else { value.as_array().map(Vec::as_slice) };
        self.strict("/status/conditions", list, "a list")?.unwrap_or_default().iter().map(Condition::read).collect()
    }
}

impl<'a> Condition<'a> {
    fn read(entry: &'a Value) -> Result<Self, Malformed> {
        if !entry.is_object() && !entry.is_null() {
            return Err(Malformed("a condition is not a map".into()));
        }
        let field = |name| match &entry[name] {
            Value::Null => Ok(""),
            value => value.as_str().ok_or_else(|| Malformed(format!("a condition's {name} is not text"))),
        };
        Ok(Self {
            kind: field("type")?,
            status: field("status")?,
            reason: field("reason")?,
            message: field("message")?,
        })
    }

    pub fn is(&self, kind: &str, status: &str) -> bool {
        self.kind == kind && self.status == status
    }

    /// `status`, with this condition as the reason.
    pub fn means(&self, status: Status) -> Health {
        let said = [self.reason, self.message].into_iter().filter(|part| !part.is_empty());
        status.because(said.fold(format!("{}={}", self.kind, self.status), |all, part| format!("{all}: {part}")))
    }
}

//! One field of an object that the change gives another value.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The fields in which a release or a source says which version it wants.
const VERSIONS: [&str; 3] = ["/spec/chart/spec/version", "/spec/version", "/spec/ref/"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// A JSON pointer. An item of a list has its position at the head, or at the base if it is removed.
    pub pointer: String,
    /// Null on a side that does not have the field.
    pub before: Value,
    pub after: Value,
}

impl Field {
    /// What stands in place of a value from a Secret.
    pub const HIDDEN: &str = "(hidden)";

    /// Whether it names an image, or the version of a chart or of a source.
    pub fn is_a_version(&self) -> bool {
        let is_of_an_image = |key: &str| key.ends_with("image") || key.ends_with("Image") || key.starts_with("image");
        let is_about_pulling = self.pointer.to_lowercase().contains("pull");
        (self.pointer.split('/').any(is_of_an_image) && !is_about_pulling)
            || VERSIONS.iter().any(|pointer| self.pointer.starts_with(pointer))
    }
}

//! The data that every other module speaks in: objects, versions, files, histories and verdicts.

pub mod archive;
pub mod backend;
pub mod complaint;
pub mod expression;
pub mod format;
pub mod history;
pub mod json;
pub mod kstatus;
pub mod object;
#[cfg(test)]
pub mod properties;
pub mod rehearsal;
pub mod repo_path;
pub mod snapshot;
pub mod text;
pub mod tree;
pub mod verdict;
pub mod version;
pub mod yaml;

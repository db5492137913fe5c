//! The ServiceAccount that a step or a fault names.

use super::Problem;
use crate::model::object::{Kind, ObjectName};

pub fn require_account(account: &ObjectName) -> Result<(), Problem> {
    if account.kind == Kind::SERVICE_ACCOUNT.kind && !account.namespace.is_empty() {
        return Ok(());
    }
    Err(Problem::new(format!("`{account}` is not a ServiceAccount"))
        .at(account)
        .help("write ServiceAccount/namespace/name"))
}

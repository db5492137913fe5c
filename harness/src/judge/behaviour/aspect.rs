//! The things about one object that two runs are compared in.

use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};

/// In the order in which differences are told, so that a cause comes before what follows from it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr)]
pub enum Aspect {
    Exists,
    /// How many UIDs it has had.
    Identity,
    Inventory,
    /// Of its Ready condition.
    Reason,
    /// With its type.
    Condition(String),
    /// With the name of one other thing that an owner's status says.
    Status(String),
    /// With its JSON pointer.
    Field(String),
    /// The types of its Kubernetes events with this reason.
    Event(String),
    /// How many of its events have this action and these annotations.
    Announced(String),
    /// The verbs with which Flux has changed it.
    Writes,
    /// The order of the kinds that were written for this owner.
    Order,
    Reconciles,
    /// Of a controller.
    Requests,
}

impl Aspect {
    /// The check under which a gate reports a difference in it.
    pub fn check(&self) -> &'static str {
        match self {
            Self::Exists => "same-objects",
            Self::Identity => "same-uids",
            Self::Inventory => "same-inventory",
            Self::Reason | Self::Status(_) => "same-status",
            Self::Condition(_) => "same-conditions",
            Self::Field(_) => "same-data",
            Self::Event(_) | Self::Announced(_) => "same-events",
            Self::Writes | Self::Order => "same-writes",
            Self::Reconciles | Self::Requests => "same-cost",
        }
    }

    /// Whether a value stays until a later step changes it. The others say what happened within one step.
    pub fn lasts(&self) -> bool {
        !self.is_a_count() && !matches!(self, Self::Event(_) | Self::Writes | Self::Order)
    }

    pub fn is_a_count(&self) -> bool {
        matches!(self, Self::Announced(_) | Self::Reconciles | Self::Requests)
    }
}

impl fmt::Display for Aspect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Condition(kind) => return write!(f, "condition {kind}"),
            Self::Event(reason) => return write!(f, "event {reason}"),
            Self::Announced(what) => return write!(f, "events {what}"),
            Self::Status(name) => return write!(f, "status {name}"),
            Self::Field(pointer) => pointer,
            Self::Exists => "exists",
            Self::Identity => "identity",
            Self::Inventory => "inventory",
            Self::Reason => "reason",
            Self::Writes => "writes",
            Self::Order => "order",
            Self::Reconciles => "reconciles",
            Self::Requests => "requests",
        })
    }
}

impl FromStr for Aspect {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(match text.split_once(' ').unwrap_or((text, "")) {
            ("condition", kind) => Self::Condition(kind.into()),
            ("event", reason) => Self::Event(reason.into()),
            ("events", what) => Self::Announced(what.into()),
            ("status", name) => Self::Status(name.into()),
            ("exists", _) => Self::Exists,
            ("identity", _) => Self::Identity,
            ("inventory", _) => Self::Inventory,
            ("reason", _) => Self::Reason,
            ("writes", _) => Self::Writes,
            ("order", _) => Self::Order,
            ("reconciles", _) => Self::Reconciles,
            ("requests", _) => Self::Requests,
            _ => Self::Field(text.into()),
        })
    }
}

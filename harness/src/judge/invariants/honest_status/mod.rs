//! `honest-status`: Ready must not cover up an object that is missing or unhealthy.

mod missing;
mod unhealthy;

pub use self::unhealthy::blind_spot;
use crate::model::history::{Failure, History};

pub fn judge(history: &History) -> Option<Failure> {
    [missing::judge(history), unhealthy::judge(history)].into_iter().flatten().reduce(Failure::and)
}

//! `inject`: a fault begins.

use anyhow::{Context, Result};

use super::{Action, Stage};
use crate::model::history::{Event, FaultChange, Fires};
pub use crate::scenario::fault::Inject;
use crate::scenario::{Outline, Problem};

impl Action for Inject {
    fn summary(&self) -> String {
        format!("inject {}", self.name)
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        let one_of = || format!("add one of: {}", Self::KEYS.join(", "));
        let fault = self.fault().ok_or_else(|| Problem::new("`inject` takes exactly one fault").help(one_of()))?;
        fault.validate()?;
        fault.victim().into_iter().try_for_each(|controller| outline.require_controller(controller))?;
        if self.fires == Fires::Never {
            outline.add_check(&self.name)?;
        }
        outline.inject(&self.name)
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        let fault = self.fault().context("`inject` takes exactly one fault")?;
        stage.lab.settler.settle_if_changed().await?;
        let change = FaultChange::Injected { what: fault.summary(), fires: self.fires };
        stage.lab.journal().record(Event::Fault { name: self.name.to_string(), change });
        let lift = fault.inject(self.name.to_string(), stage.lab.clone()).await?;
        stage.faults.push((self.name.to_string(), lift));
        Ok(())
    }
}

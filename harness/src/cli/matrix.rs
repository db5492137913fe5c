//! `fluxquake matrix`.

use std::path::PathBuf;

use anyhow::Result;

use super::Session;
use crate::compare::matrix::Matrix;
use crate::model::verdict::Exit;

#[derive(clap::Args)]
pub struct Args {
    /// A matrix file.
    file: PathBuf,
}

/// JSON is YAML too, so both outputs are a matrix file.
pub async fn run(args: Args, session: &Session) -> Result<Exit> {
    let mut matrix = Matrix::read(&args.file)?;
    session.unless_interrupted(matrix.plans(&[], &session.tools)).await?;
    session.output.either(serde_json::to_string_pretty(&matrix)?, serde_json::to_value(&matrix)?);
    Ok(Exit::Success)
}

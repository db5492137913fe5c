//! `fluxquake generate`: files that follow from the program itself.

use anyhow::Result;
use clap::CommandFactory;

use super::Cli;
use super::output::{Output, print};
use crate::model::verdict::Exit;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    what: What,
}

#[derive(clap::Subcommand)]
enum What {
    /// The JSON Schema of scenario files, for editors.
    Schema,
    /// Completions for a shell.
    Completions { shell: clap_complete::Shell },
    /// The reference of all commands, as Markdown.
    Commands,
    /// The catalogue, as Markdown.
    Catalogue,
    /// Generated workloads, as scenario files.
    Workloads(super::workloads::Args),
}

pub fn run(args: &Args, output: Output) -> Result<Exit> {
    let text = match args.what {
        What::Workloads(ref args) => return super::workloads::write(args, output),
        What::Schema => serde_json::to_string_pretty(&crate::scenario::schema())?,
        What::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "fluxquake", &mut script);
            String::from_utf8(script)?
        }
        What::Catalogue => crate::report::catalogue::page(&crate::scenario::catalogue::select(&[])?),
        What::Commands => {
            let mut page = "# Commands\n\n<!-- Written by `cargo xtask generate`. -->\n".into();
            describe(Cli::command(), "", &mut page);
            page
        }
    };
    print(text.trim_end());
    Ok(Exit::Success)
}

/// Takes each command before clap has copied the global flags into it, so that those are listed once.
fn describe(command: clap::Command, parent: &str, page: &mut String) {
    let name = format!("{parent} {}", command.get_name()).trim().to_owned();
    let mut shown = command.clone().bin_name(&name).term_width(110).mut_args(|arg| arg.hide_env_values(true));
    *page += &format!("\n## {name}\n\n```text\n{}\n```\n", shown.render_help().to_string().trim_end());
    command.get_subcommands().for_each(|subcommand| describe(subcommand.clone(), &name, page));
}

//! `run`: a program, usually the flux CLI.

use std::collections::BTreeMap;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::text_rule::TextRule;
use super::{Action, Stage};
use crate::lab::sources::git::Edit;
use crate::lab::sources::registry::LATEST;
use crate::model::history::{Event, Failure};
use crate::model::object::ObjectName;
use crate::model::repo_path::RepoPath;
use crate::model::text::tail;
use crate::model::tree::Tree;
use crate::scenario::account::require_account;
use crate::scenario::{Id, Outline, Problem};
use crate::tools::process::Tethered;

/// For each stream.
const MAX_OUTPUT: u64 = 16 << 20;

/// Runs a program in the git work tree with the lab's kubeconfig, then waits for the controllers to settle.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Run {
    /// The check that fails if `exit` or `output` does not hold. Without an id, such a failure ends the run with an
    /// error.
    id: Option<Id>,
    /// The id of another check. This check only describes how the other check fails, so it has to hold only while the
    /// other check fails.
    describes: Option<Id>,
    /// The program and its arguments, with no shell. `flux` and `kubectl` are the versions under test, and
    /// `kustomize` is there too.
    command: Vec<String>,
    /// A ServiceAccount to act as, instead of cluster admin.
    #[serde(rename = "as")]
    account: Option<ObjectName>,
    /// Extra environment variables. They and the command may use `((lab.home))` and `((served.url))`.
    #[serde(default)]
    env: BTreeMap<String, String>,
    /// The exit code.
    #[serde(default)]
    exit: u8,
    /// What standard output and standard error together have to contain, or must not contain.
    #[serde(default)]
    output: TextRule,
    /// If the program exits with 0, commits its standard output as this file.
    commit_output: Option<RepoPath>,
    /// If the program exits with 0, publishes its standard output as `latest`, in an artifact with this one file.
    publish_output: Option<RepoPath>,
}

impl Action for Run {
    fn summary(&self) -> String {
        format!("run {}", self.command.join(" "))
    }

    fn validate(&self, outline: &mut Outline) -> Result<(), Problem> {
        if self.command.is_empty() {
            return Err(Problem::new("the command is empty")
                .at("command")
                .help("write it as [flux, get, kustomizations]"));
        }
        outline.extras.registry |= self.publish_output.is_some();
        self.account.iter().try_for_each(require_account)?;
        outline.describe(self.id.as_ref(), self.describes.as_ref())?;
        outline.commands.extend(self.id.as_deref().map(String::from));
        self.id.iter().try_for_each(|id| outline.add_check(id))
    }

    async fn perform(&self, stage: &mut Stage) -> Result<()> {
        let lab = &stage.lab;
        let words = self.command.iter().map(|word| stage.fill(word)).collect::<Result<Vec<_>>>()?;
        let env = self.env.iter().map(|(name, value)| Ok((name, stage.fill(value)?))).collect::<Result<Vec<_>>>()?;
        let (program, arguments) = words.split_first().context("the command is empty")?;
        lab.settler.settle().await?;
        let mut command = lab.workspace.command(program);
        command.args(arguments).current_dir(lab.sources.git.work_tree().await?).envs(env);
        command.env("KUBECONFIG", lab.access.command_kubeconfig(self.account.as_ref()).await?);

        lab.activity.wait_for(format!("{program} to exit"));
        let Finished { exit, stdout, stderr } =
            finish(&mut command).await.with_context(|| format!("cannot run {program}"))?;
        [&stdout, &stderr].iter().for_each(|stream| lab.journal().keep_secrets_in(&String::from_utf8_lossy(stream)));
        let output = String::from_utf8_lossy(&[&stdout[..], &stderr].concat()).into_owned();

        let mut complaints = self.output.complaints("its output", &output);
        if exit != Some(self.exit.into()) {
            let how = exit.map_or("a signal".into(), |code| code.to_string());
            complaints.insert(0, format!("{program} exited with {how}, not {}", self.exit));
        }
        let details: Vec<_> = tail(&output, 10).lines().map(|line| format!("| {line}")).collect();
        let id = self.id.as_deref().map(String::from);
        let index = lab.journal().record(Event::Command { id, command: self.command.clone(), exit, output });
        let failure = (!complaints.is_empty()).then(|| Failure {
            at: None,
            summary: complaints.join("; "),
            details,
            objects: Vec::new(),
            evidence: vec![index],
        });
        stage.conclude(self.id.as_deref(), self.describes.as_deref(), failure)?;
        if let Some(path) = self.commit_output.as_ref().filter(|_| exit == Some(0)) {
            lab.sources.git.commit(&[(path.as_str(), Edit::Write(stdout.clone()))].into()).await?;
        }
        if let Some(path) = self.publish_output.as_ref().filter(|_| exit == Some(0)) {
            let mut files = Tree::default();
            files.insert(path.as_str(), stdout);
            lab.sources.registry().await?.publish(LATEST, files, None).await?;
        }
        lab.settler.settle().await.map(drop)
    }
}

struct Finished {
    /// `None` if a signal ended it.
    exit: Option<i32>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

async fn finish(command: &mut Command) -> Result<Finished> {
    let mut process = Tethered::spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    let (stdout, stderr) = (process.stdout.take(), process.stderr.take());
    // Dropping it ends whatever it left in the background, which would keep the pipes open.
    let exit = async move { Ok(process.wait().await?.code()) };
    let (exit, stdout, stderr) = tokio::try_join!(exit, read_bounded(stdout), read_bounded(stderr))?;
    Ok(Finished { exit, stdout, stderr })
}

async fn read_bounded(stream: Option<impl AsyncRead + Unpin>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.context("its output is not piped")?.take(MAX_OUTPUT + 1).read_to_end(&mut bytes).await?;
    ensure!(bytes.len() as u64 <= MAX_OUTPUT, "it was cut off after printing {} MiB", MAX_OUTPUT >> 20);
    Ok(bytes)
}

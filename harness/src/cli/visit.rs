//! `--keep`: leaves labs up for the user to look into.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;

use super::Session;
use crate::lab::Lab;
use crate::model::text::shell_word;

/// The proxy and the git server live in this process, so it stays for as long as the labs do.
pub async fn visit(kept: Vec<(String, Arc<Lab>)>, session: &Session) -> Result<()> {
    for (label, lab) in &kept {
        let word = |path: PathBuf| shell_word(&path.display().to_string());
        let (kubeconfig, bin) = (word(lab.access.visitor_kubeconfig()?), word(lab.workspace.path().join("bin")));
        session.output.say(format_args!(
            "\n{label}\n  export KUBECONFIG={kubeconfig} PATH={bin}:\"$PATH\"\n  kubectl get configmaps --all-namespaces\n  \
             flux get kustomizations\n  git clone {}\n  logs: {}",
            lab.sources.git.url(crate::lab::sources::git::FIRST),
            word(lab.workspace.path().join("logs")),
        ));
    }
    if !kept.is_empty() {
        session.output.say("\nUse these in another terminal. Ctrl-C takes it all down.");
        session.interrupt.cancelled().await;
    }
    for (_, lab) in kept {
        lab.close(None).await;
    }
    Ok(())
}

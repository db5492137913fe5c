//! Runs the nightly matrix, and rewrites `results/`.

use std::path::Path;

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::engine::Engine;
use crate::saved::Saved;

pub fn run(shell: &Shell, fluxquake: &Path, engine: &Engine, saved: &Saved) -> Result<()> {
    let [pinned, html, embedded, kind] = ["pinned.json", "report.html", "embedded", "kind"].map(Saved::path);
    shell.write_file(&pinned, cmd!(shell, "{fluxquake} matrix ci/nightly.yaml").read()?)?;
    let matrix = format!("--matrix={}", pinned.display());
    for backend in [&embedded, &kind] {
        // Or a run that cannot start would leave the last one's results to be reported.
        shell.remove_path(backend.join("results.json"))?;
    }

    // The report has the verdict. The embedded runs come first, since they install the programs for kind too.
    let on_embedded = cmd!(shell, "{fluxquake} run --backend embedded {matrix}").args(saved.flags("embedded"));
    let on_kind =
        engine.command(shell, fluxquake).args(["run", "--backend", "kind", &matrix]).args(saved.flags("kind"));
    [on_embedded, on_kind].into_iter().try_for_each(|run| run.ignore_status().run())?;

    shell.create_dir("results")?;
    let files = ["--json", "results/nightly.json", "--markdown", "results/README.md"];
    Ok(cmd!(shell, "{fluxquake} report {embedded} {kind} {files...} --html {html}").run()?)
}

//! The catalogue as a page of the manual.

use crate::scenario::Scenario;
use crate::scenario::catalogue::short_link;

const INTRODUCTION: &str = "# Catalogue

<!-- Written by `cargo xtask generate`. -->

Each title says what should hold. A scenario in which nothing goes wrong is a control, or shows a workaround. Run one with
`fluxquake run NAME`. [Coverage](coverage.md) says which versions and sides have been run.
";

pub fn page(scenarios: &[Scenario]) -> String {
    let mut page = INTRODUCTION.to_owned();
    for group in scenarios.chunk_by(|a, b| theme(a) == theme(b)) {
        page += &format!(
            "\n## {}\n\n| Scenario | What goes wrong, and where | Fix or workaround |\n|---|---|---|\n",
            theme(&group[0])
        );
        page.extend(group.iter().map(row));
    }
    page
}

fn theme(scenario: &Scenario) -> &str {
    scenario.name.split('/').next().unwrap_or_default()
}

fn row(scenario: &Scenario) -> String {
    let Scenario { name, document, .. } = scenario;
    let links = document.links.iter().map(|link| format!(" [{}]({link})", short_link(link).unwrap_or("link".into())));
    let needs = document.needs.limits().map(|(component, range)| format!(" Needs `{component} {range}`."));
    let needs = needs.chain(document.needs.pods.then(|| " Needs pods.".into()));
    let what =
        format!("[{name}](../scenarios/{name}.yaml)<br>{}.{}", document.title, needs.chain(links).collect::<String>());
    let harms = scenario.known().map(|known| {
        let why = known.why.as_deref().unwrap_or_default();
        format!("`{}`: {why} Fails {}.", known.versions(), known.fails.join(", "))
    });
    let harms = harms.reduce(|all, harm| format!("{all}<br>{harm}")).unwrap_or("Nothing.".into());
    let cells = [what, harms, document.defence.clone().unwrap_or_default()];
    format!("| {} |\n", cells.map(|cell| cell.trim().replace('|', "\\|").replace('\n', " ")).join(" | "))
}

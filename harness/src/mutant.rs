//! Lets `cargo xtask mutants` disable one fault or invariant, to see a scenario notice. A normal build cannot.

pub fn disables(name: &str) -> bool {
    cfg!(feature = "_mutants") && std::env::var("FLUXQUAKE_MUTANT").is_ok_and(|disabled| disabled == name)
}

//! An installed controller, from which the faulty ones are made.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::go_structs::GoStructs;
use super::surface::Flaw;

pub struct Real {
    pub component: &'static str,
    pub path: PathBuf,
    pub crds: PathBuf,
    program: Vec<u8>,
    structs: GoStructs,
}

impl Real {
    pub fn installed(shell: &Shell, fluxquake: &Path, component: &'static str) -> Result<Self> {
        let path = PathBuf::from(cmd!(shell, "{fluxquake} tools path {component}").read()?);
        let (program, crds) = (shell.read_binary_file(&path)?, path.with_file_name("config/crd/bases/crds.yaml"));
        Ok(Self { component, path, crds, structs: GoStructs::of(&program)?, program })
    }

    /// The bytes of a program that is this one but for the flaw.
    pub fn with(&self, flaw: &Flaw) -> Result<Vec<u8>> {
        let wrapper = |before: &str, after: &str| {
            format!("#!/bin/sh\n{before}\nexec '{}' \"$@\" {after}\n", self.path.display()).into()
        };
        Ok(match flaw {
            Flaw::IgnoresField { field, siblings } => self.structs.hide(&self.program, field, siblings)?,
            Flaw::Misspells(text) => {
                let found = regex::bytes::Regex::new(&regex::escape(text))?;
                ensure!(found.is_match(&self.program), "the program does not hold `{text}`");
                found.replace_all(&self.program, format!("{}_", &text[..text.len() - 1]).as_bytes()).into()
            }
            Flaw::DropsFlag(flag) => {
                wrapper(&format!("for a; do shift; case $a in {flag}*) ;; *) set -- \"$@\" \"$a\";; esac; done"), "")
            }
            Flaw::AddsFlag(flag) => wrapper("", flag),
        })
    }
}

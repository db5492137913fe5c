//! The arguments that say which scenarios run, where, and against what.

use std::path::PathBuf;

use anyhow::Result;

use crate::compare::matrix::{Matrix, Row};
use crate::model::backend::Backend;
use crate::model::version::{Choice, Spec};
use crate::run::PlannedRun;
use crate::tools::Tools;

#[derive(clap::Args)]
pub struct Selection {
    /// Files, folders, names from the catalogue, or upstream issues (1664, kc#1664). Default: the catalogue.
    pub what: Vec<String>,
    /// kustomize-controller: a release (v1.9.6), a program (./build/bin/manager[@v1.9.6]) or image:REF. A list makes a
    /// matrix. Default: v1.10.3.
    #[arg(long, value_name = "SPEC", value_delimiter = ',')]
    kustomize: Vec<Spec>,
    /// source-controller, in the same form as --kustomize. Default: v1.10.3.
    #[arg(long, value_name = "SPEC", value_delimiter = ',')]
    source: Vec<Spec>,
    /// helm-controller, in the same form as --kustomize. Without this flag, Helm scenarios run only if you name them.
    /// Default: v1.5.5.
    #[arg(long, value_name = "SPEC", value_delimiter = ',')]
    helm: Vec<Spec>,
    /// The flux CLI, in the same form as --kustomize. Default: v2.8.8.
    #[arg(long, value_name = "SPEC", value_delimiter = ',')]
    flux: Vec<Spec>,
    /// Kubernetes, in the same form as --kustomize. Default: v1.34.3.
    #[arg(long, value_name = "SPEC", value_delimiter = ',')]
    kubernetes: Vec<Spec>,
    /// Take the CLI and the controllers that this Flux release shipped as the defaults.
    #[arg(long, value_name = "SPEC", value_delimiter = ',')]
    release: Vec<Spec>,
    /// Where the cluster runs. With --matrix, only the runs on this backend are made. Default: embedded.
    #[arg(long, value_enum, value_delimiter = ',')]
    backend: Vec<Backend>,
    /// Take backends, versions and scenarios from a matrix file.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kustomize", "source", "helm", "flux", "kubernetes", "release"])]
    matrix: Option<PathBuf>,
}

impl Selection {
    /// With the matrix that they come from.
    pub async fn plans(&self, tools: &Tools) -> Result<(Vec<PlannedRun>, Matrix)> {
        let mut matrix = match &self.matrix {
            Some(file) => Matrix::read(file)?,
            None => Matrix::of(self.row()),
        };
        if !self.backend.is_empty() {
            matrix.rows.retain_mut(|row| {
                row.backend = row.backends().into_iter().filter(|backend| self.backend.contains(backend)).collect();
                !row.backend.is_empty()
            });
        }
        Ok((matrix.plans(&self.what, tools).await?, matrix))
    }

    pub fn asks_for_helm(&self) -> bool {
        !self.helm.is_empty()
    }

    fn row(&self) -> Row {
        let [kustomize, source, helm, flux, kubernetes, release] =
            [&self.kustomize, &self.source, &self.helm, &self.flux, &self.kubernetes, &self.release]
                .map(|specs| specs.iter().cloned().map(Choice::One).collect());
        Row { scenarios: Vec::new(), backend: self.backend.clone(), release, kustomize, source, helm, flux, kubernetes }
    }
}

//! The ready-made programs: what conda-forge calls them, and where their makers publish them.

use std::env::consts;

use semver::Version;

use super::download::ReleaseFile;

pub struct Package {
    pub name: &'static str,
    pub programs: &'static [&'static str],
    /// The conda-forge packages that hold the programs. They share one version.
    pub conda: &'static [&'static str],
    /// The release file that is, or holds, one of the programs.
    pub release: fn(program: &str, &Version) -> ReleaseFile,
}

/// A program that scenarios use but do not test, so its version is fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Utility {
    Kustomize,
    Kind,
    /// Its `registry serve` is the lab's OCI registry.
    Crane,
    Sops,
    /// Its `template` tells what a release should contain.
    Helm,
}

impl Utility {
    pub(super) fn pinned(self) -> (&'static Package, Version) {
        match self {
            Self::Kustomize => (&KUSTOMIZE, Version::new(5, 8, 1)),
            Self::Kind => (&KIND, Version::new(0, 31, 0)),
            Self::Crane => (&CRANE, Version::new(0, 21, 6)),
            Self::Sops => (&SOPS, Version::new(3, 13, 1)),
            Self::Helm => (&HELM, Version::new(4, 2, 0)),
        }
    }
}

pub const KUBERNETES: Package = Package {
    name: "kubernetes",
    programs: &["kube-apiserver", "kube-controller-manager"],
    conda: &["kubernetes-server"],
    release: |program, version| ReleaseFile {
        folder: format!("dl.k8s.io/release/v{version}/bin/{}", platform('/')),
        name: program.into(),
        checksums: format!("{program}.sha256"),
    },
};

pub const KUBECTL: Package =
    Package { name: "kubectl", programs: &["kubectl"], conda: &["kubernetes-client"], release: KUBERNETES.release };

/// The newest etcd on conda-forge. It does not support Arm, so release files use a later one.
pub const ETCD_PACKAGED: Version = Version::new(3, 4, 16);
pub const ETCD_RELEASED: Version = Version::new(3, 5, 24);

pub const ETCD: Package = Package {
    name: "etcd",
    programs: &["etcd"],
    conda: &["etcd"],
    release: |_, version| ReleaseFile {
        folder: format!("github.com/etcd-io/etcd/releases/download/v{version}"),
        name: format!("etcd-v{version}-{}.tar.gz", platform('-')),
        checksums: "SHA256SUMS".into(),
    },
};

pub const FLUX: Package = Package {
    name: "flux",
    programs: &["flux"],
    conda: &["flux"],
    release: |_, version| ReleaseFile {
        folder: format!("github.com/fluxcd/flux2/releases/download/v{version}"),
        name: format!("flux_{version}_{}.tar.gz", platform('_')),
        checksums: format!("flux_{version}_checksums.txt"),
    },
};

const KUSTOMIZE: Package = Package {
    name: "kustomize",
    programs: &["kustomize"],
    conda: &["kustomize"],
    release: |_, version| ReleaseFile {
        folder: format!("github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv{version}"),
        name: format!("kustomize_v{version}_{}.tar.gz", platform('_')),
        checksums: "checksums.txt".into(),
    },
};

const KIND: Package = Package {
    name: "kind",
    programs: &["kind"],
    conda: &["kubernetes-kind"],
    release: |_, version| ReleaseFile {
        folder: format!("github.com/kubernetes-sigs/kind/releases/download/v{version}"),
        name: format!("kind-{}", platform('-')),
        checksums: format!("kind-{}.sha256sum", platform('-')),
    },
};

const CRANE: Package = Package {
    name: "crane",
    programs: &["crane"],
    conda: &["crane"],
    release: |_, version| ReleaseFile {
        folder: format!("github.com/google/go-containerregistry/releases/download/v{version}"),
        name: format!("go-containerregistry_Linux_{}.tar.gz", consts::ARCH.replace("aarch64", "arm64")),
        checksums: "checksums.txt".into(),
    },
};

const SOPS: Package = Package {
    name: "sops",
    programs: &["sops"],
    conda: &["go-sops"],
    release: |_, version| ReleaseFile {
        folder: format!("github.com/getsops/sops/releases/download/v{version}"),
        name: format!("sops-v{version}.{}", platform('.')),
        checksums: format!("sops-v{version}.checksums.txt"),
    },
};

const HELM: Package = Package {
    name: "helm",
    programs: &["helm"],
    conda: &["kubernetes-helm"],
    release: |_, version| {
        let name = format!("helm-v{version}-{}.tar.gz", platform('-'));
        ReleaseFile { folder: "get.helm.sh".into(), checksums: format!("{name}.sha256sum"), name }
    },
};

/// This machine's system and processor, in Go's words.
pub fn platform(separator: char) -> String {
    let system = if consts::OS == "macos" { "darwin" } else { consts::OS };
    format!("{system}{separator}{}", processor())
}

pub fn processor() -> &'static str {
    match consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
}

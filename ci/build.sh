#!/usr/bin/env bash
# Builds the program with its own toolchain, whatever the caller's repository pins: build.sh FOLDER
set -euo pipefail

root=$(realpath --canonicalize-missing "$1")
cd "$(dirname "$0")/.."
unset RUSTUP_TOOLCHAIN
rustup toolchain install
cargo install --locked --path harness --root "$root"

#!/usr/bin/env bash
# Puts the program of a release into a folder: download.sh URL-OF-THE-RELEASE FOLDER
set -euo pipefail

archive=fluxquake-$(uname -m)-unknown-linux-musl.tar.gz
mkdir -p "$2"
cd "$2"
curl --fail --silent --show-error --location --retry 4 --remote-name-all "$1/$archive" "$1/$archive.sha256"
sha256sum --check "$archive.sha256"
tar --extract --file "$archive" fluxquake
rm "$archive" "$archive.sha256"

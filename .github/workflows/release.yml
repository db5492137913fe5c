name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, processor: amd64}
          - {runner: ubuntu-24.04-arm, processor: arm64}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions: {contents: read, packages: write}
    env:
      FLUXQUAKE_INSTALL_FROM: releases
      FLUXQUAKE_CACHE: ${{ github.workspace }}/target/archive/cache
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install --yes musl-tools
      # The runs also fill the cache that the image gets.
      - run: cargo xtask archive --test
      - run: test "v$(target/archive/fluxquake --version | cut -d ' ' -f 2)" = "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.processor }}
          path: target/archive/*.tar.gz*
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - env:
          PROCESSOR: ${{ matrix.processor }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME-$PROCESSOR
          rm -r "$FLUXQUAKE_CACHE"/*/results
          docker build --file ci/Dockerfile --tag "$image" target/archive
          docker run --rm --network none --read-only --tmpfs /tmp "$image" fluxquake run 1664
          docker push "$image"

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions: {contents: write, packages: write}
    steps:
      - uses: actions/download-artifact@v4
        with: {pattern: archive-*, merge-multiple: true}
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME
          docker buildx imagetools create --tag "$image" --tag "${image%:*}:latest" "$image-amd64" "$image-arm64"
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz*

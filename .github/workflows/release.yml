# Publishes the tarballs and the .deb packages for a tag such as v0.1.0.
name: Release
on:
  push:
    tags: ["v*"]
jobs:
  package:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged # The tests enter a root of glibc 2.28 with bubblewrap.
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: tools/setup build test conda
      - run: tools/package
      - name: Check that the tag names this version
        run: test "$(build-package/bin/kmd --version)" = "kmd ${GITHUB_REF_NAME#v}"
      - name: Try the packages
        run: |
          cmake -B build && cmake --build build --target samples
          tests/run packaging/test_release.py -k "not newest"
      - uses: actions/upload-artifact@v4
        with:
          name: packages-x86_64
          path: |
            build-package/kmd-*.tar.gz
            build-package/kmd_*.deb
          if-no-files-found: error

  package-arm64:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: tools/setup build test arm64
      - run: tools/package --arm64
      - name: Try the packages under QEMU
        run: |
          cmake -B build && cmake --build build --target samples
          KMD_TEST_STACK=arm64 tests/run packaging/test_release.py
      - uses: actions/upload-artifact@v4
        with:
          name: packages-arm64
          path: |
            build-arm64-package/kmd-*.tar.gz
            build-arm64-package/kmd_*.deb
          if-no-files-found: error

  publish:
    needs: [package, package-arm64]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: packages-*
          merge-multiple: true
      - run: sha256sum kmd* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes kmd* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}

name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        # The oldest Ubuntu on offer, since the addon needs the C library that it was built with.
        os: [ubuntu-22.04, windows-2022]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      # Visual Studio finds nvcc only through NVIDIA's own installer.
      - name: Install CUDA 12 on Windows
        if: runner.os == 'Windows'
        uses: Jimver/cuda-toolkit@v0.2.24
        with:
          cuda: 12.8.1
          method: network
          sub-packages: '["nvcc", "cudart", "nvtx", "visual_studio_integration"]'
      - name: Package
        shell: bash
        run: |
          if [ "$RUNNER_OS" = Windows ]; then export CUDACXX="$CUDA_PATH/bin/nvcc.exe"; fi
          npm run dist -- --release --installers
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          if-no-files-found: error
          path: |
            dist/*.exe
            dist/*.AppImage
            dist/*.deb
            dist/*.tar.gz
            ${{ runner.os == 'Linux' && 'dist/*.tgz' || '' }}
            ${{ runner.os == 'Linux' && 'dist/*.whl' || '' }}

  draft:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./*

name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 25
          cache: maven
      - name: Install an OpenCL driver
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y pocl-opencl-icd
      - name: Lint, test and package
        run: mvn -B -Plint verify
      - name: Unpack the archive
        run: mkdir unpacked && tar -xzf cli/target/millrace-*.tar.gz -C unpacked --strip-components 1
      - name: Run the README's model
        if: runner.os != 'Windows'
        run: unpacked/bin/millrace run examples/digits/model --input drawing=examples/digits/three.txt
      - name: Run the README's model on Windows
        if: runner.os == 'Windows'
        shell: cmd
        run: unpacked\bin\millrace.cmd run examples\digits\model --input drawing=examples\digits\three.txt

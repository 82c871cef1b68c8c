name: wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # One wheel serves every Python from 3.11 on.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: auto
      - name: Run the main job without extras
        run: |
          python -m pip install dist/*.whl
          coalescent mle griffiths-tavare-1994
      # These machines have neither the reference data, whose absence fails under CI, nor Chromium.
      - name: Test the wheel
        run: |
          python -m pip install "$(echo dist/*.whl)[test]"
          CI='' python -m pytest --ignore tests/test_app.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist

  source:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.x"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Build it, and run the main job
        run: |
          python -m pip install dist/*.tar.gz
          coalescent mle griffiths-tavare-1994
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist

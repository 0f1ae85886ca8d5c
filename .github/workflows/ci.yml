name: ci

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    name: ${{ matrix.os }}, ${{ matrix.preset }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2022, windows-2025]
        preset: [default]
        include:
          - { os: ubuntu-24.04, preset: libevent }
          - { os: ubuntu-24.04, preset: asan }
          - { os: macos-15, preset: libevent }
    steps:
      - uses: actions/checkout@v4
      - run: ci/test ${{ matrix.preset }}
      - run: ci/demo
        if: matrix.preset == 'default'

  freebsd:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: vmactions/freebsd-vm@v1
        with:
          usesh: true
          prepare: pkg install -y bash
          run: ci/test && ci/demo

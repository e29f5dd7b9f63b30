name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          # The test of an upgrade builds an earlier commit.
          fetch-depth: 0
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      - uses: mamba-org/setup-micromamba@v2
      # Ubuntu forbids unprivileged user namespaces, which the demo's test needs.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # As root, because the tests mount and make cgroups. The runner has Docker, so k3s must run.
      - name: Every check and test
        run: sudo env "PATH=$PATH" "JAVA_HOME=$JAVA_HOME" CI=true REQUIRE_K3S=true .ci/run
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: reports-${{ matrix.runner }}
          path: "*/target/surefire-reports"

name: test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12 # for Dovecot 2.3
      options: --privileged --init # the tests and the hosts' sandboxes make namespaces
    env:
      # Once a week, against the newest Claude Code and Codex.
      NEWEST_HOSTS: ${{ github.event_name == 'schedule' && '1' || '' }}
    steps:
      - run: apt-get update -qq && apt-get install -y -qq ca-certificates curl git procps python3-venv
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade is tested from the released version
          persist-credentials: false
      - run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: scripts/test
      - run: scripts/test slow
        if: github.event_name == 'schedule'

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: A round trip, with the PATH of an app started from the Dock
        run: PATH=/usr/bin:/bin:/usr/sbin:/sbin scripts/email-me demo
      - name: Every test that needs neither Dovecot nor namespaces
        run: CI='' scripts/test # the rest are skipped, which CI would count as failures

name: checks
on: [push, pull_request]
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    container: python:3.14-bookworm
    timeout-minutes: 25
    steps:
      - uses: actions/checkout@v5
      - run: bash .ci/run

name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lint

  # Without the real editors, browser and agents, which .ci/run adds. Not through make, which Windows lacks.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements-dev.txt
      - name: Allow the tests of kills and full disks
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update --quiet
          sudo apt-get install --quiet --yes strace
          sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      - run: python -m pip install --requirement requirements-dev.txt --editable .
      # UTF-8 mode is for the tests alone, and would not reach parallel workers. pathlore gets the locale of the system.
      - run: python -X utf8 -m pytest --ignore tests/editors --ignore tests/web/test_browser.py
      - run: python -m pytest tests/platforms/installs.py
        if: ${{ !cancelled() }}

#!/usr/bin/env bash
# Runs the tests of the crate and of the Python package. It needs cargo, and Python 3.11 or later.
set -euo pipefail
cd "$(dirname "$0")/.."

# maturin refuses to choose between two environments.
unset CONDA_PREFIX
export VIRTUAL_ENV=$PWD/target/python-tools
test -x "$VIRTUAL_ENV/bin/pip" || python3 -m venv "$VIRTUAL_ENV"
"$VIRTUAL_ENV/bin/pip" install --quiet --disable-pip-version-check maturin pytest networkx

# With these two flags the library is compiled once for both.
cargo test --workspace
"$VIRTUAL_ENV/bin/maturin" develop --features as-in-tests
"$VIRTUAL_ENV/bin/pytest"

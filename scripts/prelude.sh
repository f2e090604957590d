# Sourced by every script here: stops at the first error, moves to the repository's root, and checks for Rust and Node.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The scripts and the harness look for what cargo builds in target/.
export CARGO_TARGET_DIR="$PWD/target"
# Where the servers that tests and benchmarks start may be: see scripts/setup.
export PATH="$PATH:/usr/sbin:$PWD/target/debian/usr/sbin:$PWD/target/debian/usr/bin:$PWD/target/conda/ntfy/bin"
# Debian keeps PostgreSQL's programs off the PATH.
for programs in /usr/lib/postgresql/*/bin; do PATH+=:$programs; done

fail() {
  echo "error: $*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

has cargo || fail "Rust is missing: install it from https://rustup.rs"
has cc || fail "a C compiler is missing (Debian and Ubuntu: build-essential; macOS: xcode-select --install)"
has node && has npm || fail "Node or npm is missing: install them from https://nodejs.org"

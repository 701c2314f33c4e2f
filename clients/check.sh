#!/usr/bin/env bash
# Runs each language's usual checks on clients/, and checks that the generated code is current.
# `clients/check.sh generate` makes that code anew from protos/ instead.
#
# Needs Go, Node and npm, and the `referee` and `buf` programs: in .venv (see `make lint`) or on the PATH.
set -euo pipefail
cd "$(dirname "$0")"

case "${1:-}" in
"" | generate) ;;
*) echo "usage: clients/check.sh [generate]" >&2 && exit 2 ;;
esac

PATH="$PWD/../.venv/bin:$PATH"
for program in go node npm buf referee; do
  command -v "$program" >/dev/null || { echo "clients/check.sh needs $program on the PATH" >&2 && exit 2; }
done
# The Go and TypeScript tests start this server.
REFEREE=$(command -v referee)
export REFEREE

step() { printf '== %s\n' "$*"; }

if [[ typescript/package-lock.json -nt typescript/node_modules/.package-lock.json ]]; then
  step "typescript: install"
  (cd typescript && npm ci --ignore-scripts --no-audit --no-fund)
fi

if [[ "${1:-}" == generate ]]; then
  (cd go && buf generate)
  (cd typescript && buf generate)
  exit
fi

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
for generated in go/refereev1 typescript/src/gen; do
  client=${generated%%/*}
  step "$client: generated code"
  (cd "$client" && buf generate --output "$fresh/$client")
  diff -rq "$fresh/$generated" "$generated" || { echo "run: clients/check.sh generate" >&2 && exit 1; }
done

for module in */go.mod; do
  (
    cd "$(dirname "$module")"
    step "${module%/*}: gofmt, go vet, go test"
    unformatted=$(gofmt -l .)
    [[ -z "$unformatted" ]] || { echo "gofmt would change: $unformatted" >&2 && exit 1; }
    go mod tidy -diff
    go vet ./...
    # Go's cache of results cannot see that the server has changed.
    go test -count=1 ./...
  )
done

step "typescript: tsc, biome, tests"
(cd typescript && npm run --silent build && npm run --silent lint && npm test --silent)

step "lock files"
if grep -l '"resolved"' typescript/package-lock.json ../editors/package-lock.json ../benchmarks/*/package-lock.json; then
  echo "these name a registry; write them with: npm install --omit-lockfile-registry-resolved" >&2
  exit 1
fi

#!/usr/bin/env bash
# Checks the app's types and style, and that its committed build is current. `web/check.sh build` builds it instead.
# Needs Node and npm. The tests in a browser are in tests/web/.
set -euo pipefail
cd "$(dirname "$0")"

case "${1:-}" in
"" | build) ;;
*) echo "usage: web/check.sh [build]" >&2 && exit 2 ;;
esac

for folder in . ../clients/typescript; do
  if [[ $folder/package-lock.json -nt $folder/node_modules/.package-lock.json ]]; then
    (cd "$folder" && npm ci --ignore-scripts --no-audit --no-fund)
  fi
done

if [[ "${1:-}" == build ]]; then
  exec node build.mjs
fi

npm run --silent lint

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
node build.mjs "$fresh"
for built in app replay/page/page.js replay/page/page.css; do
  diff -rq "$fresh/$built" "../referee/$built" || { echo "run: web/check.sh build" >&2 && exit 1; }
done

if grep -q '"resolved"' package-lock.json; then
  echo "web/package-lock.json names a registry; write it with: npm install --omit-lockfile-registry-resolved" >&2
  exit 1
fi

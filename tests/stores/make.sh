#!/bin/sh
# Usage: make.sh BINARY VERSION
# The runs start in /, since a run goes on in the folder where it started.
binary=$(realpath "$1") stores=$(realpath "$(dirname "$0")")
export PLAYBOOKS_HOME=/tmp/playbooks-fixture
mkdir "$PLAYBOOKS_HOME" && cp "$stores/program.md" "$PLAYBOOKS_HOME" && cd / || exit 1
for crash in false true; do
    "$binary" run "$PLAYBOOKS_HOME/program.md" --crash "$crash" < /dev/null
done
"$binary" runs
cp "$PLAYBOOKS_HOME/playbooks.db" "$stores/v$2.db"
rm -r "$PLAYBOOKS_HOME"

#!/bin/sh
# Usage: make.sh BINARY VERSION
# The runs start in /, since a run goes on in the folder where it started.
binary=$(realpath "$1") stores=$(realpath "$(dirname "$0")")
export PLAYBOOKS_HOME=/tmp/playbooks-fixture
mkdir "$PLAYBOOKS_HOME" && cp "$stores/program.md" "$PLAYBOOKS_HOME" && cd / || exit 1
for crash in false true; do
    "$binary" run "$PLAYBOOKS_HOME/program.md" --crash "$crash" < /dev/null
done
# The channel is the server itself, which speaks no TLS, so the notification stays in the outbox.
export PLAYBOOKS_TOKEN=a-token-for-the-fixture
mkdir "$PLAYBOOKS_HOME/served" && cp "$stores/served.md" "$PLAYBOOKS_HOME/served"
echo 'notify.webhook.url = "https://localhost:8765"' > "$PLAYBOOKS_HOME/served/playbooks.toml"
"$binary" serve "$PLAYBOOKS_HOME/served" &
sleep 1
curl --silent localhost:8765/v1/playbooks/served/run -H "Authorization: Bearer $PLAYBOOKS_TOKEN" --json '{"event": {"id": 7}}'
sleep 1
kill $! && wait
"$binary" runs
python3 -c 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute("VACUUM INTO ?", sys.argv[2:])' "$PLAYBOOKS_HOME/playbooks.db" "$stores/v$2.db"
rm -r "$PLAYBOOKS_HOME"

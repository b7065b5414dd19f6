# shellcheck shell=bash
# Sourced from the project's root: a server with the sample data, which lasts as long as the script.

# Starts $EVIDENCED with auth on a free port. Sets `work`, a temporary folder, EVIDENCED_URL and EVIDENCED_KEY.
start_server() {
  unset EVIDENCED_KEY EVIDENCED_NO_AUTH
  work=$(mktemp -d)
  server=
  trap stop_server EXIT
  export EVIDENCED_DB=$work/evidenced.db
  "$EVIDENCED" import data/docs --stock data/stock.csv >/dev/null
  "$EVIDENCED" serve --listen 127.0.0.1:0 --log warn &
  server=$!
  until [[ -s $EVIDENCED_DB.lock ]]; do
    kill -0 "$server"
    sleep 0.05
  done
  EVIDENCED_URL=$(jq --raw-output .url "$EVIDENCED_DB.lock")
  EVIDENCED_KEY=$(<"$EVIDENCED_DB.key")
  export EVIDENCED_URL EVIDENCED_KEY
}

stop_server() {
  if [[ $server ]] && kill "$server"; then wait "$server" || true; fi
  rm -rf "$work"
}

# stock_of ITEM
stock_of() {
  "$EVIDENCED" stock list --json | jq --arg item "$1" '.stock[] | select(.item_id == $item) | .available // 0'
}

# expect WHAT EXPECTED ACTUAL
expect() {
  [[ $2 == "$3" ]] && return
  printf '%s: expected\n%s\nbut got\n%s\n' "$@" >&2
  exit 1
}

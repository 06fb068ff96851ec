#!/usr/bin/env bash
# Gives Kibana and docferry users of their own, so that neither holds the superuser's password.
set -euo pipefail
cluster=$1

put() {
    curl --fail --silent --show-error --retry 5 --user "elastic:$ELASTIC_PASSWORD" \
        --request PUT --header 'Content-Type: application/json' --data @- "$cluster/_security/$1"
}

quoted() {
    local text=${1//\\/\\\\}
    printf '"%s"' "${text//\"/\\\"}"
}

put user/kibana_system/_password <<<"{\"password\": $(quoted "$KIBANA_PASSWORD")}"
put role/docferry <<'JSON'
{
  "cluster": ["monitor", "manage_pipeline"],
  "indices": [{"names": ["docferry", "docferry-*", "docferry.*"], "privileges": ["manage", "read", "write"]}],
  "applications": [{"application": "kibana-.kibana", "privileges": ["space_all"], "resources": ["space:default"]}]
}
JSON
put user/docferry <<<"{\"password\": $(quoted "$DOCFERRY_PASSWORD"), \"roles\": [\"docferry\"]}"

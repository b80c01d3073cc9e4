#!/usr/bin/env bash
# The conformance suite starts a client for each scenario. This one hands the scenario to the test's own process, and waits until it is over.
set -euo pipefail
exec 3<>"/dev/tcp/127.0.0.1/${TEST_PORT:?}"
printf '%s %s %s\n' "${MCP_CONFORMANCE_SCENARIO:?}" "$1" "${MCP_CONFORMANCE_CONTEXT:-}" >&3
cat <&3

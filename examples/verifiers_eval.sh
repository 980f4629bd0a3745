#!/bin/sh
# verifiers: pip install 'toolgym[verifiers]', then: sh examples/verifiers_eval.sh MODEL BASE_URL
# Its defaults are a hosted sandbox and an upload of the results. These flags keep everything on this machine.
exec vf-eval toolgym-verifiers --env.taskset.suite calendar-smoke -n 2 \
  --model "$1" --client.base-url "$2" --client.api-key-var OPENAI_API_KEY \
  --env.agent.harness.id null --env.agent.runtime.type subprocess --no-push --no-rich

# Arguments in order, then flags.
commands:
  "": --version
  run: >-
    models --suite --tasks --limit --out --device --dtype --kind --pll --chat --device-map --trust-remote-code
    --no-cache --dry-run --all-metrics --json
  sweep: >-
    models --revisions --suite --tasks --limit --out --device --dtype --kind --pll --chat --device-map
    --trust-remote-code --no-cache --ray --worker-cores --worker-gpus
  score: model texts --file --context --dialogue --per --out --device --dtype --kind --pll --chat --trust-remote-code
  export: results --per --out
  crosscheck: model --items --device --kind --pll --trust-remote-code
  compare: a b --json
  report: results --out --figures
  submit: result --board --name --trained-on --replace
  verify: paths --rescore --model
  leaderboard show: --board --format
  leaderboard build: --board --out
  train: recipe --out --set --device --limit
  tasks list: ""
  tasks show: task
  tasks new: name
  tasks check: tasks --items
  tasks generate: --seed --count --lexicon --out
  tasks schema: ""
  data fetch: folder --suite --tasks --all
names: CustomAdapter HeadlineCallback ModelError Request Score TaskError evaluate register_adapter surprisal
# Those after * can only be given by name.
parameters:
  HeadlineCallback: trainer * every tasks suite limit tokenizer
  Request: text span context *
  Score: logprobs offsets unknown_tokens truncated_tokens value *
  evaluate: model tokenizer * tasks suite limit out cache progress
  register_adapter: prefix make *
  surprisal: model text * context per dialogue tokenizer
options: device dtype kind pll chat device_map trust_remote_code

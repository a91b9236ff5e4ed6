# Arguments in order, then flags.
commands:
  "": --version
  run: >-
    models --suite --tasks --limit --out --device --dtype --kind --pll --chat --system --start-token --device-map
    --trust-remote-code --no-cache --dry-run --all-metrics --json --submit --board --trained-on --base-url
    --concurrency --timeout --retries --samples
  sweep: >-
    models --revisions --suite --tasks --limit --out --device --dtype --kind --pll --chat --system --start-token
    --device-map --trust-remote-code --no-cache --ray --worker-cores --worker-gpus
  score: >-
    model texts --file --context --dialogue --per --out --table --word --group --order --joiner --window --stride
    --word-boundary --bits --entropy --device --dtype --kind --pll --chat --system --start-token --trust-remote-code
  export: results --per --out
  crosscheck: model --items --device --kind --pll --trust-remote-code --chat
  compare: a b --json
  report: results --out --figures
  table: results --by --format
  methods: result --format
  submit: result --board --name --trained-on --replace --add
  verify: paths --rescore --model --board
  leaderboard new: board --suite --tasks
  leaderboard show: --board --format --edition
  leaderboard build: --board --out --repository
  train: recipe --out --set --device --limit
  tasks list: ""
  tasks show: task
  tasks new: name
  tasks check: tasks --items --model --kind --chat --system --start-token --trust-remote-code
  tasks generate: --seed --count --lexicon --out
  tasks schema: ""
  data fetch: folder --suite --tasks --all
names: >-
  CustomAdapter HeadlineCallback ModelError Request Score TaskError evaluate load register_adapter surprisal
  table_surprisal
# Those after * can only be given by name.
parameters:
  HeadlineCallback: trainer * every tasks suite limit tokenizer
  Request: text span context *
  Score: logprobs offsets unknown_tokens truncated_tokens value straddling_tokens entropies *
  evaluate: model tokenizer * tasks suite limit out cache progress
  load: model tokenizer *
  register_adapter: prefix make *
  surprisal: model text * context per dialogue tokenizer window stride word_boundary bits entropy
  table_surprisal: model table * word group order joiner window stride word_boundary bits entropy progress tokenizer
options: >-
  device dtype kind pll chat device_map trust_remote_code start_token system base_url concurrency timeout retries
  samples

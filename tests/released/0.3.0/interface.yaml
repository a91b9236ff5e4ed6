# What this release adds to the earlier ones. Arguments in order, then flags.
commands:
  run: models --tokenizer --no-chat --extra-body
  sweep: models --tokenizer --no-chat --base-url --concurrency --timeout --retries --samples --extra-body
  score: >-
    model texts --no-word-boundary --top --tokenizer --no-chat --device-map --base-url --concurrency --timeout --retries
    --samples --extra-body
  export: results --format
  crosscheck: model --tokenizer --no-chat
  compare: a b --board
  table: results --name --mean-over --transpose --board
  leaderboard build: --manual
  tasks check: >-
    tasks --device --dtype --tokenizer --pll --no-chat --device-map --base-url --concurrency --timeout --retries
    --samples --extra-body
names: ""
# Those after * can only be given by name.
parameters:
  Request: text span context * start_token is_answer reading wants_states speakers other_forms words longer_answers
  Score: logprobs offsets * states method predictions
  surprisal: model text * top
  table_surprisal: model table * word top
options: tokenizer extra_body

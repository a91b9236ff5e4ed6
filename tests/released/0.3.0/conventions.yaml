# What scripts pass to the commands and read from their output, beyond the earlier releases.
tasks: next_turn_coherence next_turn_dailydialog next_turn_grade next_turn_switchboard next_turn_usr next_turn_zhao
suites: all
# Each command is run in this folder.
commands:
  - export run --format eee
  - export run --format model-card
  - table run --transpose
  - table distilgpt2 --board board
  - compare run distilgpt2 --board board
columns:
  export run: total_logprob word_boundary wrong_score data_earlier data_condition
  export run --per rating: total_logprob wrong_score rater rating data_participant
  table run --format csv: p
  leaderboard show --board board --format csv: cautions
  leaderboard show --board board --edition study_masked --format csv: rank unranked
comparison: overall
compared_task: difference ci p p_holm
surprisal: surprisal_method

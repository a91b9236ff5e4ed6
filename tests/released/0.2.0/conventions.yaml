# What scripts pass to the commands, and read from their output.
tasks: >-
  bundled_conjunction_recency bundled_ellipsis bundled_header_preference bundled_response_selection
  bundled_target_preference clause_probe conjunction_recency dialogue_breakdown dialogue_breakdown_asked
  dialogue_breakdown_ja dialogue_breakdown_sample ellipsis final_appositive header_preference implicit_causality
  implicit_causality_es implicit_causality_it implicit_causality_zh indirect_answers_asked indirect_answers_circa
  indirect_answers_iqap indirect_answers_ruis pragmatics pragmatics_as_published question_expectedness_de
  reading_devarda reading_natural_stories response_quality response_selection scalar_implicature target_minus_recency
  target_preference turn_coherence turn_coherence_sample turn_plausibility turn_plausibility_asked
  turn_plausibility_dailydialog turn_plausibility_dailydialog_asked
suites: boards bundled extended human multilingual prompted reading standard
# Each command is run in this folder.
commands:
  - table run --format markdown
  - table run --format latex
  - methods run --format text
  - methods run --format latex
  - methods run --format bibtex
  - leaderboard show --board board --format text
  - leaderboard show --board board --format markdown
  - leaderboard show --board board --format latex
columns:
  export run: >-
    model checkpoint setting task item condition first pronoun cluster mean_rating text score tokens data_verb
    data_chose_subject data_chose_object data_source_file condition_name region data_item_number data_condition_name
    data_1_opening data_2_focus comma data_1 data_2 data_3 data_4 option context outside unanswered unlisted
    data_question data_reply data_meant data_made_up answer which total mean max var relative relative_total data_id
    data_kind tested_tokens probe_correct position_correct word_number data_story data_zone data_word data_rt
    candidate data_call data_who data_said data_response
  export run --per token: >-
    model checkpoint setting task item condition first pronoun position token start end surprisal data_verb
    data_chose_subject data_chose_object data_source_file condition_name region data_item_number data_condition_name
    data_1_opening data_2_focus comma data_1 data_2 data_3 data_4 answer data_question data_reply data_meant
    data_made_up which data_id data_kind word_number data_story data_zone data_word data_rt candidate data_call
    data_who data_said data_response
  export run --per rating: >-
    model checkpoint setting task item condition cluster mean_rating contrast_alignment score_tom.he score_tom.she
    score_the_boy.he score_the_boy.she rater rating data_verb data_source_file score_yes score_no data_question
    data_reply data_meant which context text score total mean max var relative relative_total tokens data_id data_kind
    data_rater
  table run --format csv: run model checkpoint task metric value low high n chance people partial notes
  leaderboard show --board board --format csv: >-
    rank name entry model dtype quantization commit weights_hash kind parameters pinned overall overall_low
    overall_high not_separated_from unranked sentences sentences_low sentences_high sentences_rank dialogue
    dialogue_low dialogue_high dialogue_rank causes causes_low causes_high causes_trained_on cleft cleft_low
    cleft_high cleft_trained_on commas commas_low commas_high commas_trained_on hints hints_low hints_high
    hints_trained_on hints_read hints_read_low hints_read_high hints_read_trained_on paired paired_low paired_high
    paired_trained_on probe probe_low probe_high probe_trained_on reading reading_low reading_high reading_trained_on
    replies replies_low replies_high replies_trained_on next_line next_line_low next_line_high next_line_trained_on
comparison: a b alpha tasks skipped notes
compared_task: metric control a b difference ci p p_holm verdict clusters
surprisal: text position word start end surprisal
# A recipe or a training record that lacks a setting means this value.
recipe_defaults:
  turngpt:
    {base: openai-community/gpt2, data: switchboard, spoken: true, seed: 0, epochs: 10, steps: null, batch_size: 16,
     learning_rate: 0.00005, precision: float32, validate_every: 200, validation_size: 2000, patience: 5,
     dropout: true, window_tokens: 256}
  bert-fp:
    {base: google-bert/bert-base-uncased, learning_rate: 0.00001, validate_every: 1000, context_turns: 3,
     context_tokens: 256, head_learning_rate: null, head_epochs: 50, crossed_pairs: false, encoding: cross,
     turn_token: true, separator: true, head: linear, pooling: cls, frozen: false, post_training_steps: 0}
  ablation:
    {encoders: both, sbert: sentence-transformers/all-MiniLM-L6-v2, bert: google-bert/bert-base-uncased, cells: all,
     next_turn: false}

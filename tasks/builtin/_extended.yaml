description: The standard suite and six more tasks.
note: The items of final_appositive are model-written.
tasks:
  - turn_plausibility
  - response_selection
  - header_preference
  - target_preference
  - conjunction_recency
  - ellipsis
  - turn_plausibility_dailydialog
  - turn_coherence
  - response_quality
  - clause_probe
  - final_appositive
  - target_minus_recency

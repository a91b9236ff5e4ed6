description: The six tasks of the leaderboard, on the papers' published data.
tasks: [turn_plausibility, response_selection, header_preference, target_preference, conjunction_recency, ellipsis]
overall: [turn_plausibility, response_selection, header_preference, target_preference, ellipsis]

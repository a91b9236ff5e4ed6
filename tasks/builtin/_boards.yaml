description: The human and the standard suite, for a rank in the leaderboard's edition of each.
tasks: [human, standard]

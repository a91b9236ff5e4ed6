description: The human and the standard suite, for a rank on both of the leaderboard's boards.
tasks: [human, standard]

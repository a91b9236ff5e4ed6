from leaderboard.comparison import *  # noqa: F403

from leaderboard.editions import *  # noqa: F403

from leaderboard import *  # noqa: F403

from leaderboard.reports import *  # noqa: F403

from leaderboard.paper import *  # noqa: F403

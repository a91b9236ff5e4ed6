from leaderboard.site import *  # noqa: F403

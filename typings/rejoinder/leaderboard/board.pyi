from leaderboard.board import *  # noqa: F403

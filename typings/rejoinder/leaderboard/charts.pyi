from leaderboard.charts import *  # noqa: F403

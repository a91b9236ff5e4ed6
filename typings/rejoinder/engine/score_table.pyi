from benchmark.engine.score_table import *  # noqa: F403

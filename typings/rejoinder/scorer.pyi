from benchmark.scorer import *  # noqa: F403

from benchmark.crosscheck import *  # noqa: F403

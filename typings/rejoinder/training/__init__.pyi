from benchmark.training import *  # noqa: F403

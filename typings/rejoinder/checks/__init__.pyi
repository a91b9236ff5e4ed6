from benchmark.checks import *  # noqa: F403

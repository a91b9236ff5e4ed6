from benchmark.checks.crosscheck import *  # noqa: F403

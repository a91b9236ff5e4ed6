from benchmark.engine import *  # noqa: F403

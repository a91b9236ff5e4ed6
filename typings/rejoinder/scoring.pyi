from benchmark.scoring import *  # noqa: F403

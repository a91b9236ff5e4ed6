from benchmark.training.examples import *  # noqa: F403

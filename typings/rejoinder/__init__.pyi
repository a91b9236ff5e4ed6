from benchmark import *  # noqa: F403

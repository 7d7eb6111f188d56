from config.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.sources.urls"
DAYTALLY_COLLECT_RATE = 10**9  # one address sends everything; the limit is still counted

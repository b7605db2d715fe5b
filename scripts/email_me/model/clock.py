"""The only place that reads the time of day. Everything else is given a `Clock`."""

import time
from collections.abc import Callable

Clock = Callable[[], float]


def system() -> float:
    return time.time()

"""Pausing Python's cycle collector while many trees are made."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[Callable[[], None]]:
    """Trees hold no cycles, and the collector's passes over new ones would cost a fifth of the engine's time."""
    resume = gc.enable if gc.isenabled() else gc.disable
    gc.disable()
    try:
        yield resume
    finally:
        resume()

"""Ctrl-C and SIGTERM, which must stop a run even if its fitness swallows every exception."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_DEFAULTS = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
_received: list[int] = []


@contextmanager
def remembered() -> Iterator[None]:
    """Both raise `KeyboardInterrupt`, at once and at each later `check`. A handler of the user's own is left alone."""
    with ExitStack() as restore:
        for number, default in _DEFAULTS.items():
            if threading.current_thread() is threading.main_thread() and signal.getsignal(number) == default:
                restore.callback(_received.clear)
                restore.callback(signal.signal, number, signal.signal(number, _interrupt))
        yield


def check() -> None:
    if _received:
        raise KeyboardInterrupt


def _interrupt(number: int, frame: object) -> None:
    _received.append(number)
    raise KeyboardInterrupt

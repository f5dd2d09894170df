"""The garbage collector's settings, for a process that does nothing but derive."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """The prover makes millions of small objects. By default, a fifth of its time goes to visiting them."""
    gc.set_threshold(700_000)
    atexit.register(gc.freeze)  # The system takes back the memory faster.

"""The garbage collector's settings, for a process that does nothing but derive."""

import atexit
import gc


def collect_old_garbage_rarely() -> None:
    """The prover keeps millions of small objects, and by default a fifth of its time goes to visiting them again."""
    gc.set_threshold(2000, 10, 300)
    atexit.register(gc.freeze)  # The system takes back the memory faster.

"""How many cores there are to work on."""

import os


def usable_cores() -> int:
    """Fewer than the machine has, where this process is confined to some of them."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1

"""How long the analysis may take. It counts the processor's time, so that a busy machine gives the same verdict."""

from time import thread_time

from vlp_asp.synthesis.clock import Clock

SMALL_TASK, LARGE_TASK = 50, 250
"""In support images. From the one to the other, the time grows with their number."""

PATIENCE = 10
"""By the wall clock, a part ends after so many times its seconds, whatever it is waiting for."""


def budget(seconds: float, images: int) -> Clock:
    """A clock for a part that gets these `seconds` on a small task."""
    seconds *= min(max(images, SMALL_TASK), LARGE_TASK) / SMALL_TASK
    end = thread_time() + seconds
    return Clock(PATIENCE * seconds, stop=lambda: thread_time() > end)

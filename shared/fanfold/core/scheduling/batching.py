"""Which writes wait for one another, so that one does for several."""

from fanfold.core.places import Places

LINGER = 0.25  # how long a splitter's children wait for their page to fill
_MAX_LINGER = 10.0
PAGES_PER_WRITE = 20  # to the parent
_NEIGHBOURS = 4  # so many small rows take one read unit


def longer_linger(linger: float) -> float:
    """Each short page lengthens the wait, so that a slow splitter makes few pages."""
    return min(linger + LINGER, _MAX_LINGER)


def neighbours(place: int, started: Places) -> Places:
    """The children with rows whose endings go to the tally in one write with this one's."""
    group = Places.span(_NEIGHBOURS, start=place - place % _NEIGHBOURS)
    return (group & started) - Places.of([place])

"""A part of a walk, named by its route, so that it can be sent, saved and cut in two."""

from typing import NamedTuple

from exactnn.cells.kernel import records as r

_SHARE_ON_A_CUT = 1 / 64


class Task(NamedTuple):
    """All that the walk meets from the end of ``route`` on, below its first ``floor`` splits.

    Tasks sort in the order of the walk.
    """

    route: tuple[int, ...] = ()
    floor: int = 0

    def divided(self) -> list["Task"]:
        """The later and the earlier part, cut at the highest split with a branch left."""
        for depth in range(self.floor, len(self.route)):
            if self.route[depth] < r.ABOVE:
                later = Task((*self.route[:depth], self.route[depth] + 1), depth)
                return [later, Task(self.route, depth + 1)]
        return [self]

    def share(self, confining: int, faces: bool) -> float:
        """Its likely share of the walk, whose first splits are by ``confining`` rows of the domain.

        Nothing lies below those. A walk of ``faces`` takes the branch on each cut too.
        """
        on = _SHARE_ON_A_CUT * faces
        inside, across = (0, on, 1 - on), ((1 - on) / 2, on, (1 - on) / 2)
        later, size = 0.0, 1.0
        for depth, branch in enumerate(self.route):
            parts = inside if depth < confining else across
            if depth >= self.floor:
                later += size * sum(parts[branch + 1 :])
            size *= parts[branch]
        return later + size

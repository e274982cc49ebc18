"""Draw a study's data sets, so that a seed gives the same ones however the work is shared out."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from splinestudy._typing import Array, Indices
from splinestudy.studies.curves import Curve, Design

Noise = float | Callable[[np.random.Generator, Array], Array]
BATCH_VALUES = 2**18  # about as many values of y as are worth fitting at once
FEW = 10  # the data sets in a batch whose x is huge, or which a function fits one by one


class Setting(NamedTuple):
    """One draw of x, under one curve and one kind of noise."""

    curve: Hashable
    design: Hashable
    n: int
    noise: Hashable
    draw: int


class DataSets(NamedTuple):
    """Data sets that share their x, one to a column of `y` and of `truth`."""

    x: Array
    grid: Array | None  # where `truth` is taken, if not at x
    y: Array
    truth: Array
    places: Indices  # of each one's setting, among the study's
    replicates: Indices


class Study(NamedTuple):
    """The recipe for a study's data. Its functions get copies of x, which they may change."""

    curves: Mapping[Any, Curve]
    designs: Mapping[Any, Design]
    noises: Mapping[Any, Noise]
    replicates: int
    seed: int

    def generate(self, setting: Setting) -> tuple[Array, Array]:
        """A setting's x, and all of its data sets, one to a column."""
        x = self._x(setting)
        return x, next(self._responses(setting, x, self.replicates))

    def truth(self, setting: Setting, x: Array) -> Array:
        return _checked(f"curve {setting.curve!r}", self.curves[setting.curve](x.copy()), len(x))

    def batches(self, settings: list[Setting], grid: int | None, few: bool) -> Iterator[DataSets]:
        """All the data sets, in batches that share their x, and so their decompositions."""
        sharing: dict[Hashable, list[int]] = {}
        for place, setting in enumerate(settings):
            sharing.setdefault((setting.design, setting.n, setting.draw), []).append(place)
        for places in sharing.values():
            x = self._x(settings[places[0]])
            points = None if grid is None else np.linspace(x[0], x[-1], grid)
            width = FEW if few else max(FEW, BATCH_VALUES // len(x))
            # Several short settings make one batch, and a long one makes several.
            together = max(1, width // self.replicates)
            for first in range(0, len(places), together):
                group = places[first : first + together]
                truths = [self.truth(settings[i], x if points is None else points) for i in group]
                streams = [self._responses(settings[i], x, width) for i in group]
                for start in range(0, self.replicates, width):
                    part = np.arange(start, min(start + width, self.replicates))
                    y = np.hstack([next(stream) for stream in streams])
                    truth = np.column_stack(truths).repeat(len(part), axis=1)
                    replicates = np.tile(part, len(group))
                    yield DataSets(x, points, y, truth, np.repeat(group, len(part)), replicates)

    def _x(self, setting: Setting) -> Array:
        rng = self._rng(setting.design, setting.n, setting.draw)
        x = self.designs[setting.design](rng, setting.n)
        return np.sort(_checked(f"design {setting.design!r}", x, setting.n))

    def _responses(self, setting: Setting, x: Array, width: int) -> Iterator[Array]:
        rng = self._rng(*setting)
        noise = self.noises[setting.noise]
        truth = self.truth(setting, x)
        for start in range(0, self.replicates, width):
            count = min(width, self.replicates - start)
            if callable(noise):
                name = f"noise {setting.noise!r}"
                errors = [_checked(name, noise(rng, x.copy()), len(x)) for _ in range(count)]
                yield (truth + errors).T
            else:
                yield (truth + noise * rng.standard_normal((count, len(x)))).T

    def _rng(self, *names: Any) -> np.random.Generator:
        # Keyed by name, so that no result depends on what else the study holds.
        return np.random.default_rng([self.seed, *"|".join(map(str, names)).encode()])


def _checked(name: str, values: Any, n: int) -> Array:
    array = np.array(values, dtype=complex)
    if array.shape != (n,) or array.imag.any() or not np.isfinite(array).all():
        raise ValueError(f"{name} must return {n} finite real numbers, one for each x")
    return array.real

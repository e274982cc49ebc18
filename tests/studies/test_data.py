import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest

from splinestudy.studies import curves, run_study
from splinestudy.studies.data import Setting, Study

RAW = {"raw": lambda x, y: y}


def test_a_seed_gives_the_data_of_the_first_release():
    seen = []
    spy = {"spy": lambda x, y: seen.append((x, y)) or y}
    run_study([curves.sine], spy, sizes=3, noise=0.3, replicates=12, draws=2, seed=7)
    x, y = seen[-1]  # compared with values recorded from version 0.1.0
    np.testing.assert_allclose(x, [0.24838258889404, 0.30005508806709, 0.35707689558532])
    np.testing.assert_allclose(y, [1.16945229454230, 1.36182857756293, 0.56340222008596])


@pytest.mark.parametrize("noise", [0.3, lambda rng, x: rng.standard_t(3, len(x))])
def test_batches_hold_the_data_sets_that_are_drawn_at_once(noise):
    study = Study({"sine": curves.sine}, {"uniform": curves.uniform}, {"noise": noise}, 25, 0)
    setting = Setting("sine", "uniform", 9, "noise", 0)
    batches = list(study.batches([setting], None, few=True))
    assert len(batches) > 1
    assert np.concatenate([batch.replicates for batch in batches]).tolist() == list(range(25))
    assert np.array_equal(np.hstack([batch.y for batch in batches]), study.generate(setting)[1])


@pytest.mark.parametrize("grid", [None, 11])
def test_functions_that_change_x_in_place_change_nothing(grid):
    def careless_curve(x):
        x -= 0.5
        return x

    def careless_noise(rng, x):
        x *= rng.standard_normal(len(x))
        return x

    def run(curve, noise):
        setup = {"sizes": 20, "noise": {"a": noise, "b": 0.1}, "replicates": 3, "grid": grid}
        designs = {"fixed": lambda rng, n: positions}
        return run_study({"c": curve}, {"m": {"df": 4}}, designs=designs, **setup)

    positions = np.linspace(1, 0, 20)
    careful = run(lambda x: x - 0.5, lambda rng, x: x * rng.standard_normal(len(x)))
    pd.testing.assert_frame_equal(run(careless_curve, careless_noise), careful)
    assert np.array_equal(positions, np.linspace(1, 0, 20))


def test_a_partial_is_named_without_its_address():
    def two_waves():
        def wave(x, speed):
            return np.sin(speed * x)

        return [partial(wave, speed=3), partial(wave, speed=5)]

    both = [two_waves(), two_waves()]
    first, second = (run_study(waves, RAW, sizes=9, noise=0.3, replicates=2) for waves in both)
    pd.testing.assert_frame_equal(first, second)
    assert first["curve"].nunique() == 2 and "speed=3" in first["curve"][0]


def test_large_seeds_stay_apart():
    first, second = (
        run_study([curves.sine], RAW, sizes=9, noise=0.3, replicates=1, seed=seed)["loss"][0]
        for seed in (2**60, 2**60 + 1)
    )
    assert first != second


def test_memory_does_not_grow_with_the_replicates():
    def peak(replicates):
        tracemalloc.start()
        run_study([curves.sine], RAW, sizes=20_000, noise=0.3, replicates=replicates)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(300) < 1.5 * peak(30)

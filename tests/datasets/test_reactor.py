import numpy as np
import pandas as pd
import pytest

from sklearn_tefd.datasets import make_reactor_faults


def simulate(**settings):
    return make_reactor_faults(random_state=0, return_X_y=True, **settings)


def test_layout_and_seed():
    settings = {"n_runs": 2, "n_samples": 50, "fault_start": 10, "fault_end": 30}
    X, y = simulate(faults=[0, 3], **settings)
    assert X.shape == (200, 12)
    assert y[1].tolist() == [0] * 10 + [3] * 20 + [0] * 20
    assert not np.allclose(X.loc[0], X.loc[2])
    pd.testing.assert_frame_equal(X, simulate(faults=[0, 3], **settings)[0])


def test_mass_and_energy_balance_over_a_long_run():
    mean = simulate(faults=[0], n_samples=20_000)[0].mean()
    assert mean.outlet_flow == pytest.approx(mean.feed_flow, rel=1e-3)
    assert [mean.level, mean.reactor_temperature] == pytest.approx([50, 80], abs=0.02)
    made = 50 * mean.feed_flow * (mean.feed_concentration - mean.outlet_concentration)
    in_product = mean.feed_flow * (mean.reactor_temperature - mean.feed_temperature)
    in_coolant = mean.coolant_flow * (
        mean.jacket_temperature - mean.coolant_temperature
    )
    assert made == pytest.approx(in_product + in_coolant, rel=0.01)


@pytest.mark.parametrize("fault", range(1, 8))
def test_a_fault_acts_only_while_it_lasts(fault):
    normal, faulty = (
        simulate(faults=[f], fault_end=300, noise=0)[0] for f in (0, fault)
    )
    change = ((faulty - normal).abs() / normal.std()).max(axis=1).to_numpy()
    assert not change[:100].any()
    assert change[100:300].max() > 1
    assert change[400:].max() < 0.05


def test_the_extremes_stay_finite():
    assert np.isfinite(simulate(magnitude=4, noise=10)[0]).all(axis=None)

import pytest

from benchmarks.studies.smoothed_surfaces import coverage
from optrisk.density import smoothed


@pytest.mark.slow
def test_bands_from_a_smoothed_surface_cover_only_once_widened(monkeypatch):
    scores = coverage(10, seed=2)
    assert scores["fits"].to_dict() == {"listed": 40, "horizon": 20}
    assert (scores[["var", "es", "vol"]] >= 0.8).all(axis=None)
    monkeypatch.setattr(smoothed, "ERROR", 0.0)
    assert coverage(10, seed=2).loc["listed", "var"] < 0.8


@pytest.mark.slow
def test_joint_differs_from_qmoms_only_by_its_tails():
    pytest.importorskip("qmoms")
    from benchmarks.studies.qmoms_moments import against_the_truth, on_the_sample

    assert (on_the_sample(every=200).loc["flat tails"].abs().median() < 0.02).all()
    errors = against_the_truth(5).abs().groupby("kind").median()
    assert (errors.loc["joint"] < errors.loc["qmoms"]).all()

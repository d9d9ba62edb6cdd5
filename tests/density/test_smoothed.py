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

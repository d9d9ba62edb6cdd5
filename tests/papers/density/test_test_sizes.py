"""A small run of benchmarks/studies/density_test_sizes.py."""

import pytest

from benchmarks.studies.density_test_sizes import DESIGNS

NULL_PANELS = 20


@pytest.mark.parametrize("design", DESIGNS, ids=lambda design: design.trial.__name__)
@pytest.mark.slow
def test_finds_a_planted_effect_at_its_size_and_seldom_finds_none(design):
    null, planted = design.measure(NULL_PANELS, 0.0), design.measure(6, design.effect, NULL_PANELS)
    ours = ~null.index.str.startswith(" ")
    # A test of the right size exceeds four rejections in twenty once in 400 times.
    assert (null["rejected"][ours] <= 4 / NULL_PANELS).all()
    assert (planted["rejected"][ours] >= 0.5).all()
    assert planted["estimate"].to_numpy() == pytest.approx(design.effect, rel=0.3)

"""Every import in the docs of version 0.1.0 still works."""

import importlib

import pytest

DOCUMENTED = {
    "optrisk.density": ["fit_density"],
    "optrisk.density.barone_adesi": ["alphas", "minimum_alphas", "var_and_cvar"],
    "optrisk.density.batch": ["Chains"],
    "optrisk.factors": ["IpcaFit", "reduce_panel", "fit_ipca", "forecast_ipca"],
    "optrisk.market.reading.quotes": ["read_quotes"],
    "optrisk.stats": ["mmqr"],
    "optrisk.stats.tangency": ["out_of_sample_tangency"],
}


@pytest.mark.parametrize("module", DOCUMENTED)
def test_documented_names_can_be_imported(module):
    assert all(
        callable(getattr(importlib.import_module(module), name)) for name in DOCUMENTED[module]
    )

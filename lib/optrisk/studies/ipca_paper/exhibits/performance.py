"""Tables 2, 4, 7, 13 and B.1 to B.4: how well IPCA fits."""

from collections.abc import Mapping

import pandas as pd

from optrisk.errors import InsufficientData
from optrisk.factors.bootstrap import Scheme
from optrisk.report.exhibit import Table, table_frame
from optrisk.studies.ipca_paper.bins import by_delta, by_maturity, by_vix
from optrisk.studies.ipca_paper.exhibits.notes import R2_LABELS, SCHEMES, UNCENTRED, sample_note
from optrisk.studies.ipca_paper.models import Models
from optrisk.studies.ipca_paper.requirements import MIN_PERIODS, require_periods
from optrisk.studies.ipca_paper.specifications import BASELINE, CONSTANT, NESTED, SPECIFICATIONS

Line = tuple[str, str, str, Mapping[str, float]]

_R2_PLACES = {
    "total": ("Panel A: Individual Options", "R² total"),
    "predictive": ("Panel A: Individual Options", "R² pred"),
    "managed_total": ("Panel B: Managed Portfolios", "R² total"),
    "managed_predictive": ("Panel B: Managed Portfolios", "R² pred"),
}
_RESTRICTIONS = {False: "Γα = 0", True: "Γα ≠ 0"}
_SCHEME_LABELS: dict[Scheme, str] = {"wild": "p", "package": "p (authors' scheme)"}
_FORMATS = {"": ".2%", "p": ".1%", "No. Obs": ",.0f"}


def table2(models: Models, max_factors: int, bootstrap_draws: int, seed: int, jobs: int) -> Table:
    """The baseline's four R², with and without an intercept, and the test of Γα = 0."""
    tests = _alpha_tests(models, max_factors, bootstrap_draws, seed, jobs)
    notes = [f"{bootstrap_draws:,} draws. {SCHEMES}"]
    return _performance("IPCA Performance", models, max_factors, tests, notes)


def table4(models: Models, sample: pd.DataFrame, vix: pd.DataFrame, max_factors: int) -> Table:
    """The restricted models' total R² within bins of delta, maturity and VIX at formation."""
    fits = models.restricted(max_factors)
    panels = {
        "Panel A: Abs. Delta Bin": by_delta(sample),
        "Panel B: Time-to-Maturity Bin": by_maturity(sample),
        "Panel C: VIX": by_vix(sample, vix),
    }
    lines: list[Line] = []
    for panel, bins in panels.items():
        r2 = pd.DataFrame({name: fit.r2_by(bins)["total"] for name, fit in fits.items()})
        r2["No. Obs"] = bins.value_counts()
        lines += [(panel, label, "R²", values) for label, values in r2.iterrows()]
    notes = [sample_note(sample), f"{UNCENTRED} Each uses only the returns in its bin."]
    title = "IPCA Performance by Bins of Option Delta, Maturity, and VIX"
    return Table(title, table_frame(lines), notes, _FORMATS)


def table7(models: Models, max_factors: int, forecast_start_share: float) -> Table:
    """Out-of-sample R²: each month is fitted with loadings and means from earlier months only."""
    periods = models.panel.periods
    require_periods(len(periods), 2 * MIN_PERIODS)
    first = int(len(periods) * forecast_start_share)
    r2 = {f"K={k}": models.forecast(k, first).r2 for k in range(1, max_factors + 1)}
    lines = [(*_R2_PLACES[name], "R²", values) for name, values in pd.DataFrame(r2).iterrows()]
    notes = [
        f"Restricted models on an expanding window. The {len(periods) - first} forecast periods "
        f"start on {periods[first]:%Y-%m-%d}. {UNCENTRED}"
    ]
    return Table("Out-of-Sample Performance", table_frame(lines), notes, _FORMATS)


def table13(models: Models, factors: int, bootstrap_draws: int, seed: int, jobs: int) -> Table:
    """The change in total R² from zeroing each row of Γβ, and the test that the row is zero."""
    fit = models.fit(factors)
    names = [name for name in models.instruments if name != CONSTANT]
    wild, package = (
        fit.test_characteristics(names, bootstrap_draws, seed, scheme=scheme, jobs=jobs)
        for scheme in _SCHEME_LABELS
    )
    columns = {
        "Reduction R² total": -wild["r2_reduction"],
        "Wβ p-value": wild["pvalue"],
        "Authors' scheme": package["pvalue"],
    }
    results = pd.DataFrame(columns).sort_values("Reduction R² total")
    notes = [
        sample_note(models.characteristics),
        f"The restricted model with {factors} factors; {bootstrap_draws:,} draws. {SCHEMES}",
    ]
    return Table(
        "IPCA Instrument Significance",
        table_frame([("", name, "value", values) for name, values in results.iterrows()]),
        notes,
        {"Reduction R² total": ".2%"},
    )


def table_b1(models: Models, max_factors: int) -> Table:
    """Table 2's R² with the coefficients of Eq. 12 as characteristics."""
    return _performance(
        "IPCA Performance - Robustness: Characteristics", models, max_factors, [], []
    )


def table_b2(models: Models, max_factors: int) -> Table:
    """Table 2's R² with longer maturities in the sample."""
    title = "IPCA Performance - Robustness: Longer Maturities"
    return _performance(title, models, max_factors, [], [])


def table_b3(performance: pd.DataFrame, max_factors: int) -> Table:
    """The four R² as the characteristics enter one by one."""
    if len(performance) < (wanted := 2 * max_factors * len(NESTED)):
        raise InsufficientData(
            f"Needs {wanted} models, and the sample carries {len(performance)}: it takes at least "
            f"{MIN_PERIODS} months of calls and puts of several maturities."
        )
    ordered = performance.sort_values(["intercept", "latent"], ascending=[False, True])
    lines: list[Line] = []
    for name in NESTED:
        included = SPECIFICATIONS[name].characteristics
        marks = {column: float(column in included) for column in (*BASELINE, "volga")}
        for model in ordered[ordered["specification"] == name].to_dict("records"):
            row = f"K={model['latent']}, {_RESTRICTIONS[model['intercept']]}"
            r2 = {label: model[column] for column, label in R2_LABELS.items()}
            lines.append((", ".join(included), row, "value", r2 | marks))
    notes = [f"{UNCENTRED} x marks managed portfolios, and 1 a characteristic that is included."]
    formats = {"": ".0f", **dict.fromkeys(R2_LABELS.values(), ".2%")}
    return Table(
        "IPCA Performance for Varying Sets of Instruments", table_frame(lines), notes, formats
    )


def table_b4(models: Models, max_factors: int, bootstrap_draws: int, seed: int, jobs: int) -> Table:
    """Table 2 on daily returns."""
    tests = _alpha_tests(models, max_factors, bootstrap_draws, seed, jobs)
    notes = [f"{bootstrap_draws:,} draws. {SCHEMES}"]
    return _performance("IPCA Performance - Daily Frequency", models, max_factors, tests, notes)


def _performance(
    title: str, models: Models, max_factors: int, tests: list[Line], notes: list[str]
) -> Table:
    r2 = {
        intercept: pd.DataFrame(
            {f"K={k}": models.fit(k, intercept).r2 for k in range(1, max_factors + 1)}
        )
        for intercept in _RESTRICTIONS
    }
    lines: list[Line] = [
        (panel, f"{row}, {restriction}", "R²", r2[intercept].loc[name])
        for name, (panel, row) in _R2_PLACES.items()
        for intercept, restriction in _RESTRICTIONS.items()
    ]
    notes = [f"{sample_note(models.characteristics)} {UNCENTRED}", *notes]
    return Table(title, table_frame(lines + tests), notes, _FORMATS)


def _alpha_tests(models: Models, max_factors: int, draws: int, seed: int, jobs: int) -> list[Line]:
    fits = {f"K={k}": models.fit(k, intercept=True) for k in range(1, max_factors + 1)}
    return [
        (
            "Panel C: Bootstrap Test (H0: Γα = 0)",
            "Wα p-value",
            label,
            {
                k: fit.test_alpha(draws, seed, scheme=scheme, jobs=jobs).pvalue
                for k, fit in fits.items()
            },
        )
        for scheme, label in _SCHEME_LABELS.items()
    ]

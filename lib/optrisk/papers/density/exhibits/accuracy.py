"""Every method's month-end fits against the simulated market's true densities."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from optrisk.density.metrics import DECILES
from optrisk.density.registry import colours_of, label_of, method_named
from optrisk.errors import InsufficientData
from optrisk.io.figures import PALETTE, new_figure
from optrisk.market.tables import CHAIN_KEYS, DAYS_PER_YEAR
from optrisk.papers.density.panels.truth import BANDS, VARIANT_PANEL
from optrisk.papers.exhibit import Figure, Table, table_frame

MEASURES = {"var": "VaR", "es": "ES", "vol": "Volatility", "skew": "Skewness"}
ERRORS = {"deciles": "Deciles", **MEASURES}
BIASES = {"var": "VaR", "lpm": "LPM"}
BAND_LEVEL = 0.9
FEWEST_CHAINS = 10

_UNITS = (
    "Errors in deciles, VaR and ES are shares of the true standard deviation of the return; "
    "in volatility, shares of the true volatility; in skewness, its own units."
)
_SAMPLE = (
    "Month-end chains around the study's horizon that pass the paper's filters. Errors are "
    "measured on those that every method fitted, and coverage on all that the method fitted."
)
_VARIANTS = (
    "CGP takes its length scale from the volatility at the money. As published, the likelihood "
    "chooses it; Matérn is that recipe with a Matérn 5/2 kernel."
)


@dataclass
class Scores:
    """`fits` has a row for each fit: its absolute errors, and whether each band covers."""

    fits: pd.DataFrame
    offered: pd.Series  # Chains given to the methods, by panel.
    methods: list[str]
    variants: list[str]

    def methods_in(self, panel: str) -> list[str]:
        return [*self.methods, *self.variants] if panel == VARIANT_PANEL else self.methods

    def common(self, panel: str) -> pd.DataFrame:
        return self.fits[self.fits["common"] & (self.fits["panel"] == panel)]

    def coverage(self, panel: str) -> pd.DataFrame:
        """Methods with bands, by measure."""
        fits = self.fits[self.fits["panel"] == panel]
        shares = fits.groupby("method")[[f"{measure}_covered" for measure in MEASURES]].mean()
        return shares.set_axis(list(MEASURES.values()), axis=1).dropna(how="all")


def score(matched: pd.DataFrame, methods: list[str], variants: list[str]) -> Scores:
    """Compare the fits of `beside_truth` with the truth."""
    keys = ["panel", *CHAIN_KEYS]
    offered, both = matched.drop_duplicates(keys), matched.dropna(subset="method")
    with_variants = both["panel"] == VARIANT_PANEL
    compared = len(methods) + len(variants) * with_variants
    both["common"] = both.groupby(keys)["method"].transform("nunique") == compared
    chains = (both["common"] & ~with_variants).sum() // len(methods)
    if chains < FEWEST_CHAINS:
        raise InsufficientData(
            f"Needs at least {FEWEST_CHAINS} month-end chains that all of {', '.join(methods)} "
            f"fitted; there are {chains}."
        )
    scored = both[[*CHAIN_KEYS, "method", "panel", "common"]].assign(**_errors(both))
    for measure in MEASURES:
        low, high = both[f"{measure}_low"], both[f"{measure}_high"]
        covered = both[f"{measure}_true"].between(low, high).astype(float)
        has_bands = both[BANDS].notna().any(axis=1).groupby(both["method"]).transform("any")
        scored[f"{measure}_covered"] = covered.where(has_bands)
    counts = offered["panel"].value_counts().sort_index(ascending=False)
    return Scores(scored, counts, methods, variants)


def _errors(both: pd.DataFrame) -> dict[str, pd.Series]:
    years = (both["expiry"] - both["date"]).dt.days / DAYS_PER_YEAR
    deviation = both["vol_true"] * np.sqrt(years)
    # A method without a density reports moments of the log return.
    has_density = both["method"].map(lambda name: method_named(name).has_density)
    true_vol = both["vol_true"].where(has_density, both["log_vol"])
    true_skew = both["skew_true"].where(has_density, both["log_skew"])

    def miss(metric: str) -> pd.Series:
        return (both[metric] - both[f"{metric}_true"]).abs() / deviation

    return {
        "deciles": sum(miss(decile) for decile in DECILES) / len(DECILES),
        "var": miss("var"),
        "es": miss("es"),
        "vol": (both["vol"] / true_vol - 1.0).abs(),
        "skew": (both["skew"] - true_skew).abs(),
        **{f"{name}_bias": both[name] / both[f"{name}_true"] - 1.0 for name in BIASES},
    }


def accuracy_table(matched: pd.DataFrame, methods: list[str], variants: list[str]) -> Table:
    """Absolute errors, the bands' coverage, the share fitted, and biases."""
    scores = score(matched, methods, variants)
    lines = []
    for panel, offered in scores.offered.items():
        common = scores.common(panel).groupby("method")
        fitted = scores.fits["method"][scores.fits["panel"] == panel].value_counts()
        rows = [
            (f"{label} error", statistic, values)
            for name, label in ERRORS.items()
            for statistic, values in [
                ("mean", common[name].mean()),
                ("95th percentile", common[name].quantile(0.95)),
            ]
        ]
        coverage = scores.coverage(panel).dropna(axis=1, how="all")
        rows += [(f"{label} within its band", "share", coverage[label]) for label in coverage]
        rows += [
            ("Fitted", "share", fitted.reindex(scores.methods_in(panel), fill_value=0) / offered),
            ("Chains compared", "count", common.size()),
        ]
        rows += [
            (f"{label} bias", "mean", common[f"{name}_bias"].mean())
            for name, label in BIASES.items()
        ]
        lines += [
            (panel, row, statistic, {label_of(m): values.get(m) for m in [*methods, *variants]})
            for row, statistic, values in rows
        ]
    return Table(
        table_frame(lines),
        notes=[
            f"Mean absolute errors. {_UNITS} A bias is the mean error over the true value.",
            _SAMPLE,
            *[_VARIANTS] * bool(variants),
            f"Bands are meant to cover {BAND_LEVEL:.0%}. BKM gives only moments, of the log "
            "return, and is compared with those.",
            "Simulated quotes are never stale, and their early-exercise premia come from the "
            "model that Joint uses to remove them. Real quotes are less kind.",
        ],
        formats={"share": ".1%", "count": ",.0f", "Skewness error": ".3f", "": ".2%"},
    )


def accuracy_figure(matched: pd.DataFrame, methods: list[str], variants: list[str]) -> Figure:
    """For each panel: the spread of each method's errors, and the coverage."""
    scores = score(matched, methods, variants)
    shown = ["deciles", "es", "vol", "skew"]
    panels = [panel for panel in scores.offered.index if len(scores.common(panel))]
    size = 9.5, 0.8 + 2.1 * len(panels)
    figure, grid = new_figure(len(panels), len(shown) + 1, size, sharex="col")
    plotted = []
    for panel, row in zip(panels, grid, strict=True):
        for name, axes in zip(shown, row, strict=False):
            errors = scores.common(panel).groupby("method")[name]
            spread = (
                errors.quantile([0.05, 0.25, 0.5, 0.75, 0.95])
                .unstack()
                .reindex(scores.methods_in(panel))
            )
            _draw_spread(axes, spread, in_percent=name != "skew", labelled=name == shown[0])
            axes.set_title(f"{ERRORS[name]} error", fontsize=9)
            percentiles = spread.rename(columns=lambda level: f"percentile {100 * level:.0f}")
            plotted.append(_long(percentiles, panel).assign(measure=f"{ERRORS[name]} error"))
        row[0].set_ylabel(panel)
        coverage = scores.coverage(panel)
        _draw_coverage(row[-1], coverage)
        covered = _long(coverage, panel).rename(columns={"statistic": "measure"})
        plotted.append(covered.assign(statistic="share within its band"))
    frame = pd.concat(plotted)[["panel", "method", "measure", "statistic", "value"]].dropna()
    legend = (
        "Absolute errors on a log scale: the median (dot), the quartiles (bar) and the 5th and "
        f"95th percentiles (line). The dashed line is the {BAND_LEVEL:.0%} that bands should cover."
    )
    return Figure(figure, frame, [legend, _UNITS, _SAMPLE, *[_VARIANTS] * bool(variants)])


def _long(by_method: pd.DataFrame, panel: str) -> pd.DataFrame:
    wide = by_method.rename_axis("method").reset_index()
    return wide.melt("method", var_name="statistic").assign(panel=panel)


def _draw_spread(axes: Axes, spread: pd.DataFrame, in_percent: bool, labelled: bool) -> None:
    for place, (method, levels) in enumerate(spread.iterrows()):
        low, lower, median, upper, high = levels
        colour = colours_of(spread.index)[method]
        axes.plot([low, high], [place, place], color=colour, linewidth=1)
        axes.plot([lower, upper], [place, place], color=colour, linewidth=5, solid_capstyle="butt")
        axes.plot(median, place, "o", color="white", markeredgecolor=colour, markersize=5)
    axes.set(xscale="log", ylim=(len(spread) - 0.5, -0.5))
    axes.set_yticks(range(len(spread)), [label_of(m) if labelled else "" for m in spread.index])
    axes.xaxis.set_major_formatter(lambda x, _: f"{100 * x:g}%" if in_percent else f"{x:g}")
    axes.minorticks_off()


def _draw_coverage(axes: Axes, coverage: pd.DataFrame) -> None:
    if coverage.empty:
        axes.set_axis_off()
        return
    for method, shares in coverage.iterrows():
        axes.plot(shares, shares.index, "o", color=colours_of(coverage.index)[method])
    axes.axvline(BAND_LEVEL, color=PALETTE[-1], linestyle="--", linewidth=1)
    axes.set(xlim=(0.0, 1.05), ylim=(len(coverage.columns) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1.0))
    names = ", ".join(label_of(method) for method in coverage.index)
    axes.set_title(f"{names}: truth within band", fontsize=9)

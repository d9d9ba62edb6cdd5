"""The IPCA paper's main claims, each with a rule that follows its text."""

import math
from collections.abc import Sequence

from optrisk.papers.claims import Claim, Finding, Results, Size, at_least, counted, equals
from optrisk.papers.evidence import Effect, Gap, normal_score, r2_error

TOLERANCE = 0.05  # For a round figure of the text, since another vintage of data moves an R².
OPTIONS = "Panel A: Individual Options"
OBSERVABLE = ["CAPM", "FF3", "FFC4", "FFCB5", "FFCBS6"]
CHARACTERISTICS = ["delta", "ttm", "embed_lev", "theta", "impvol", "gamma", "vega"]
PAPERS_MONTHS, TRADING_DAYS_A_MONTH, TANGENCY_START_MONTHS = 261, 21, 60


def _fit(results: Results, factors: int) -> float:
    return results.cell("ipca/table5", "R² total", "R²", f"K={factors}", "Panel A: IPCA")


def _best_observable(results: Results) -> float:
    panel = "Panel B: Observable Factors - With Instruments"
    return max(results.cell("ipca/table5", "R² total", "R²", name, panel) for name in OBSERVABLE)


def _exceeds(r2: float, other: float, periods: float) -> Gap:
    return Gap(r2 - other, math.hypot(r2_error(r2, periods), r2_error(other, periods)))


def _about(r2: float, stated: float, periods: float) -> Gap:
    return Gap(r2 - (stated - TOLERANCE), r2_error(r2, periods))


def three_factors(results: Results) -> Finding:
    r2 = results.cell("ipca/table2", "R² total, Γα = 0", "R²", "K=3", OPTIONS)
    return Finding(f"Total R² {r2:.1%}", [_about(r2, 0.85, results.count(MONTHS))])


def no_alpha(results: Results) -> Finding:
    scheme = "p (authors' scheme)" if results.are_printed else "p"
    panel = "Panel C: Bootstrap Test (H0: Γα = 0)"
    p = [results.cell("ipca/table2", "Wα p-value", scheme, f"K={k}", panel) for k in (1, 2, 3)]
    # To find no alpha shows little unless the test has the power to find it with fewer factors.
    rejections = [Effect(normal_score(1, p_value), level=0.1) for p_value in p[:2]]
    no_rejection = Gap(p[2] - 0.1, error=math.inf if 0.05 <= p[2] <= 0.1 else 0.0)
    figures = f"p = {p[0]:.2f}, {p[1]:.2f} and {p[2]:.2f} with one, two and three factors"
    return Finding(figures, [*rejections, no_rejection])


def beats_observable(results: Results) -> Finding:
    ipca, best = _fit(results, 1), _best_observable(results)
    figures = f"Total R² {ipca:.1%} against {best:.1%}"
    return Finding(figures, [_exceeds(ipca, best, results.count(MONTHS))])


def beats_pca(results: Results) -> Finding:
    panel = "Panel C: Principal Components Analysis"
    ipca, pca = _fit(results, 3), results.cell("ipca/table5", "R² total", "R²", "K=3", panel)
    figures = f"Total R² {ipca:.1%} against {pca:.1%}"
    if not results.are_printed:
        filled = results.cell("ipca/table5", "R² total, zero-filled", "R²", "K=3", panel)
        figures += f"; {filled:.1%} if PCA takes missing returns for zeros"
    return Finding(figures, [_exceeds(ipca, pca, results.count(MONTHS))])


def smaller_alphas(results: Results) -> Finding:
    table, alphas, errors = results.frames["ipca/table9"], [], []
    for model in ("IPCA", "FFCBS6"):
        alphas.append(results.cell("ipca/table9", "Avg. Abs. Alpha", "value", f"{model}: alpha"))
        # The portfolios move together, so their mean is no more exact than a typical one.
        errors.append((table[f"{model}: alpha"] / table[f"{model}: t-stat"]).median())
    return Finding(
        f"Mean absolute alpha {alphas[0]:.1%} against {alphas[1]:.1%}",
        [Gap(alphas[1] / 2 - alphas[0], math.hypot(errors[0], errors[1] / 2))],
    )


def out_of_sample(results: Results) -> Finding:
    ipca = results.cell("ipca/table7", "R² total", "R²", "K=3", OPTIONS)
    best = _best_observable(results)
    figures = f"Total R² {ipca:.1%} against {best:.1%}"
    return Finding(figures, [_exceeds(ipca, best, results.count(MONTHS) / 2)])


def tangency_alpha(results: Results) -> Finding:
    def of(side: Results, statistic: str, column: str) -> Sequence[float]:
        return [side.cell("ipca/table8", f"IPCA K={k}", statistic, column) for k in (4, 5)]

    ts, printed = (
        of(side, "t", "α(BAB + Straddle)") for side in (results, results.paper or results)
    )
    sharpes = of(results, "estimate", "Sharpe")
    return Finding(
        f"t = {ts[0]:.2f} and {ts[1]:.2f}; Sharpe ratios {sharpes[0]:.2f} and {sharpes[1]:.2f}",
        [Effect(t, 0.05, printed_t) for t, printed_t in zip(ts, printed, strict=True)],
    )


def level_slope_skew(results: Results) -> Finding:
    r2 = [results.cell("ipca/table11", "R² adj", "share", f"F{k}") for k in (1, 2, 3)]
    return Finding(
        f"Adjusted R² {r2[0]:.0%}, {r2[1]:.0%} and {r2[2]:.0%}",
        [_about(each, 0.7, results.count(MONTHS)) for each in r2],
    )


def characteristics(results: Results) -> Finding:
    losses = {
        name: max(
            -results.cell("ipca/table13", row, "value", "Reduction R² total")
            for row in (name, f"{name}:put")
        )
        for name in CHARACTERISTICS
    }
    leaders = sorted(losses, key=losses.__getitem__, reverse=True)[:3]
    claimed = [losses[name] for name in ("impvol", "vega")]
    others = [loss for name, loss in losses.items() if name not in ("impvol", "vega")]
    figures = ", ".join(f"{name} {losses[name]:.0%}" for name in leaders)
    return Finding(f"Largest losses of R²: {figures}", [Gap(min(claimed) - max(others))])


def daily_returns(results: Results) -> Finding:
    ipca, *attributions = (
        results.cell("ipca/table14", "All Options", "R²", column, "Panel A: Average Performance")
        for column in ["IPCA: K=2", *(f"Carr & Wu: R{terms}" for terms in range(1, 5))]
    )
    best, days = max(attributions), TRADING_DAYS_A_MONTH * results.count(MONTHS)
    return Finding(f"R² {ipca:.1%} against {best:.1%}", [_exceeds(ipca, best, days)])


# Five years are the shortest sample to which the paper fits its model (Sec. 4.5).
MONTHS = counted("months", PAPERS_MONTHS, "ipca/table11", "No. Obs.", "count", "F1", least=60)
TRADED_MONTHS = Size(
    "months of trading",
    lambda results: max(results.count(MONTHS) - TANGENCY_START_MONTHS, 0),
    PAPERS_MONTHS - TANGENCY_START_MONTHS,
    least=36,
)
UP_TO_THREE, THREE = at_least("ipca.max_factors", 3), equals("ipca.factors", 3)


def _tables(*numbers: int) -> list[str]:
    """These, and Table 11, which counts the months."""
    return [f"ipca/table{number}" for number in dict.fromkeys([*numbers, 11])]


CLAIMS = {
    "three_factors": Claim(
        "Three factors explain more than 85% of the variation in option returns.",
        "Abstract, Table 2",
        "The restricted model's total R² for individual options is above 80%, which allows five "
        "points for another sample.",
        three_factors, _tables(2), [MONTHS], [UP_TO_THREE]),
    "no_alpha": Claim(
        "It takes three factors to leave no alpha.",
        "Sec. 4.2, Table 2",
        "At 10%, the bootstrap rejects Γα = 0 with one and with two factors, and not with three. "
        "Ours is the wild bootstrap.",
        no_alpha, _tables(2), [MONTHS], [UP_TO_THREE, at_least("ipca.bootstrap_draws", 100)]),
    "beats_observable": Claim(
        "One IPCA factor explains more than the best observable factor model.",
        "Sec. 4.2.1, Table 5",
        "Its total R² for individual options exceeds that of each model from CAPM to FFCBS6.",
        beats_observable, _tables(5), [MONTHS]),
    "beats_pca": Claim(
        "IPCA explains individual options better than static PCA does.",
        "Sec. 4.2.1, Table 5",
        "With three factors, IPCA's total R² for individual options exceeds that of PCA by "
        "alternating least squares.",
        beats_pca, _tables(5), [MONTHS], [UP_TO_THREE]),
    "smaller_alphas": Claim(
        "IPCA's alphas are less than half those of the best observable model.",
        "Secs. 1.1 and 4.3, Table 9",
        "The managed portfolios' mean absolute conditional alpha is under half of FFCBS6's.",
        smaller_alphas, _tables(9), [MONTHS], [THREE]),
    "out_of_sample": Claim(
        "Out of sample, IPCA still beats the observable models' fit in sample.",
        "Sec. 4.4, Table 7",
        "With three factors, its out-of-sample total R² for individual options exceeds the "
        "in-sample one of each model from CAPM to FFCBS6.",
        out_of_sample, _tables(7, 5), [MONTHS],
        [UP_TO_THREE, equals("ipca.forecast_start_share", 0.5)]),
    "tangency_alpha": Claim(
        "Trading four or five factors earns alpha over known option strategies.",
        "Abstract, Sec. 4.5, Table 8",
        "With four and with five factors, the tangency portfolio's alpha over BAB and the "
        "straddle is positive and significant at 5%.",
        tangency_alpha, _tables(8), [TRADED_MONTHS],
        [at_least("ipca.max_factors", 5), equals("ipca.tangency_start_years", 5)]),
    "level_slope_skew": Claim(
        "Level, slope and skew explain more than 70% of each factor.",
        "Secs. 1.1 and 4.6, Table 11",
        "The adjusted R² of each of the three factors is above 65%, which allows five points "
        "for another sample.",
        level_slope_skew, _tables(11), [MONTHS], [THREE]),
    "characteristics": Claim(
        "Implied volatility and vega matter most for the betas.",
        "Secs. 1.1 and 4.6, Table 13",
        "They lose the most total R² when zeroed. Each characteristic counts with the larger "
        "loss of its two rows.",
        characteristics, _tables(13), [MONTHS], [THREE]),
    "daily_returns": Claim(
        "Two factors explain daily returns as well as Carr and Wu's attribution.",
        "Sec. 4.8, Table 14",
        "Over all options, IPCA's R² exceeds the best of the four attributions'.",
        daily_returns, _tables(14), [MONTHS], [at_least("ipca.max_factors", 2)]),
}  # fmt: skip

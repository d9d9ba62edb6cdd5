"""`optrisk ipca`: instrumented principal components for a user's own panel."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, echo

from optrisk.cli.ipca_files import IPCA_FILES
from optrisk.errors import InputError, OptriskError

if TYPE_CHECKING:
    import pandas as pd

    from optrisk.io.cells import DateOrder

CONSTANT = "const"
Calendar = Literal["year", "quarter", "month", "week", "weekday", "trading-day", "day"]


def command(
    panel: Annotated[Path, Argument(help="CSV or Parquet, a row for each asset and period.")],
    returns: Annotated[str, Option(help="The column of excess returns.")] = "ret",
    time: Annotated[str, Option(help="The column of periods.")] = "date",
    entity: Annotated[str | None, Option(help="The column that names the asset.")] = None,
    characteristics: Annotated[
        list[str] | None,
        Option(metavar="A,B,...", help="Known at the period's start. [default: all other columns]"),
    ] = None,
    constant: Annotated[bool, Option("--constant", help="Add a characteristic of ones.")] = False,
    rank: Annotated[
        bool, Option("--rank", help="Rank characteristics within each period.")
    ] = False,
    fill: Annotated[bool, Option("--fill", help="Fill gaps with the period's median.")] = False,
    carry: Annotated[
        int, Option(min=0, metavar="N", help="First fill gaps with values up to N periods old.")
    ] = 0,
    lag: Annotated[
        int,
        Option(min=0, metavar="N", help="Use the characteristics and weights of N periods before."),
    ] = 0,
    calendar: Annotated[
        Calendar | None, Option(help="What a period is, for --lag and --carry.")
    ] = None,
    weights: Annotated[str | None, Option(help="The column of observation weights.")] = None,
    factors: Annotated[int, Option(min=0, help="The number of latent factors.")] = 3,
    intercept: Annotated[bool, Option("--intercept", help="Estimate and test alpha.")] = False,
    observable: Annotated[
        Path | None, Option(help="A table of observable factors: the --time column, then theirs.")
    ] = None,
    test_characteristics: Annotated[
        bool, Option("--test-characteristics", help="Test each one, in the model without alpha.")
    ] = False,
    test_observable: Annotated[
        bool, Option("--test-observable", help="Test each observable factor, given the others.")
    ] = False,
    draws: Annotated[int, Option(min=1, help="Bootstrap draws for each test.")] = 1000,
    seed: Annotated[int, Option(min=0, help="For the bootstrap.")] = 0,
    scheme: Annotated[
        Literal["wild", "package"], Option(help="The bootstrap: ours, or the ipca package's.")
    ] = "wild",
    forecast_after: Annotated[
        int | None, Option(metavar="N", help="Also forecast each period after the first N.")
    ] = None,
    portfolios: Annotated[
        bool, Option("--portfolios", help="Give the factor, tangency and pure-alpha portfolios.")
    ] = False,
    predict: Annotated[
        bool, Option("--predict", help="Predict the last periods, whose returns are empty.")
    ] = False,
    volatility: Annotated[float, Option(help="The tangency portfolio's, a year.")] = 0.1,
    periods_per_year: Annotated[float, Option(help="For volatility and Sharpe ratios.")] = 12,
    max_iterations: Annotated[int, Option(min=1, help="For each start of the search.")] = 2000,
    jobs: Annotated[int, Option(min=1, help="Threads for the bootstrap.")] = 1,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option(help="For dates such as 01/02/24.")
    ] = None,
    out: Annotated[Path | None, Option(help="A folder for the results as CSV files.")] = None,
) -> None:
    """Fit IPCA to a panel of returns and characteristics, and print a summary."""
    from threadpoolctl import threadpool_limits

    from optrisk.cli import ipca_tables
    from optrisk.factors.fit import fit_ipca
    from optrisk.factors.forecast import forecast_ipca
    from optrisk.factors.panel import MissingCharacteristics, reduce_panel
    from optrisk.factors.sample import SkippedPeriods

    for is_lacking, message in [
        (test_observable and observable is None, "--test-observable needs --observable."),
        (predict and out is None, "--predict needs --out, for its table."),
        ((lag or carry) and entity is None, "--lag and --carry need --entity."),
    ]:
        if is_lacking:
            raise InputError(message)
    if out is not None:
        IPCA_FILES.prepare(out, [panel, observable])
    frame, names = _read_panel(panel, returns, time, entity, weights, characteristics, date_order)
    is_intraday = _has_times(frame[time])
    if is_intraday and entity is None and frame[time].value_counts().median() <= factors + 1:
        raise InputError(
            f"{panel}: most times in {time} have too few rows for {factors} factors. If the "
            "periods are days, give --entity; else write each row's period in place of its time."
        )
    if constant and CONSTANT in frame:
        raise InputError(f"{panel} already has a column {CONSTANT}; leave out --constant.")
    observed = None
    if observable is not None:
        observed = _read_observable(observable, time, is_intraday, date_order)
    model: dict = {"factors": factors, "observable": observed, "max_iterations": max_iterations}
    bootstrap: dict = {"draws": draws, "seed": seed, "scheme": scheme, "jobs": jobs}
    leverage = {"volatility": volatility, "periods_per_year": periods_per_year}
    keys = frame[[time, entity]] if entity else frame[[time]].assign(row=frame.index)
    tests: list[tuple] = []
    forecast, advice = None, ""
    try:
        # The summary counts the periods and rows left out.
        with (
            threadpool_limits(1),
            warnings.catch_warnings(action="ignore", category=SkippedPeriods),
            warnings.catch_warnings(action="ignore", category=MissingCharacteristics),
        ):
            if rank or fill or carry or lag:
                steps = {"rank": rank, "fill": fill, "carry": carry}
                frame = _prepared(frame, time, entity, names, weights, lag, calendar, steps)
            if constant:
                frame, names = frame.assign(**{CONSTANT: 1.0}), [*names, CONSTANT]
            reduced = reduce_panel(
                frame, returns=returns, time=time, characteristics=names, weights=weights
            )
            advice = reduced.advice
            fit = fit_ipca(reduced, intercept=intercept, **model)
            advice = ""  # The summary gives it.
            echo(fit.summary())
            if intercept:
                test = fit.test_alpha(**bootstrap)
                tests.append(("alpha", "", float("nan"), test.statistic, test.pvalue))
                echo(f"\n{test}")
            if test_characteristics:
                restricted = fit_ipca(reduced, **model) if intercept else fit
                table = restricted.test_characteristics(**bootstrap)
                tests += [("characteristic", *row) for row in table.itertuples()]
                echo(
                    f"\nH0: a characteristic's loadings are zero ({draws:,} draws, {scheme} scheme)"
                )
                echo(table.to_string(float_format="{:.3g}".format, index_names=False))
            for name in fit.sample.observable_names if test_observable else ():
                test = fit.test_observable(name, **bootstrap)
                tests.append(("observable", name, float("nan"), test.statistic, test.pvalue))
                echo(f"\n{test}")
            if forecast_after is not None:
                forecast = forecast_ipca(
                    reduced, min_periods=forecast_after, intercept=intercept, **model
                )
                echo(f"\nUncentred R² out of sample, {len(forecast.periods):,} periods")
                echo(forecast.r2_summary())
            tables = ipca_tables.fit_tables(fit, tests, forecast)
            if portfolios:
                tables |= ipca_tables.portfolio_tables(fit, forecast, keys, leverage)
                ratios = ipca_tables.sharpe_ratios(
                    tables["portfolio_returns"], time, periods_per_year
                )
                echo(f"\nAnnual Sharpe ratios before costs, at {periods_per_year:g} periods a year")
                echo(ratios.to_string(float_format="{:.2f}".format, index_names=False))
            if predict:
                tables["predictions"] = ipca_tables.predictions(fit, frame, returns, keys, leverage)
    except OptriskError as error:
        raise type(error)(f"{panel}: {error} {advice}".rstrip()) from None
    if out is not None:
        echo(f"\nWrote {', '.join(ipca_tables.write_tables(out, tables))} in {out}")


def _prepared(
    frame: "pd.DataFrame",
    time: str,
    entity: str | None,
    names: list[str],
    weights: str | None,
    lag: int,
    calendar: Calendar | None,
    steps: dict,
) -> "pd.DataFrame":
    from optrisk.factors.preparation import prepare_panel
    from optrisk.market.calendar import FIRST_DAY, LAST_DAY, trading_days

    periods = trading_days(FIRST_DAY, LAST_DAY) if calendar == "trading-day" else calendar
    shared: dict = {"time": time, "entity": entity, "lag": lag, "calendar": periods}
    if weights is not None:  # A market value at the period's end would contain its return.
        frame = prepare_panel(frame, characteristics=[weights], rank=False, fill=False, **shared)
    return prepare_panel(frame, characteristics=names, **steps, **shared)


def _read_panel(
    path: Path,
    returns: str,
    time: str,
    entity: str | None,
    weights: str | None,
    listed: list[str] | None,
    date_order: "DateOrder | None",
) -> tuple["pd.DataFrame", list[str]]:
    """The panel, and the names of its characteristics."""
    from optrisk.factors.panel import listing
    from optrisk.io.table import Column, read_table

    names = [name.strip() for words in listed or [] for name in words.split(",") if name.strip()]
    if not names and entity is None:
        raise InputError(
            "Give --characteristics A,B,..., or give --entity with the column that names the "
            "asset to use all the other columns."
        )
    keys = [time] if entity is None else [time, entity]
    numeric = [returns, *names] if weights is None else [returns, weights, *names]
    named = [*keys, *numeric]
    if repeated := [name for name in dict.fromkeys(named) if named.count(name) > 1]:
        raise InputError(f"Column {listing(repeated)} is named twice in the options.")
    columns = [Column(time, "auto", filled=True), *map(Column, numeric)]
    if entity is not None:
        columns.append(Column(entity, "label", filled=True))
    frame = read_table(path, columns, None if names else "number", date_order)
    frame[time] = _periods(frame[time])
    if _has_times(frame[time]):
        days = _days(path, frame[time], date_order)
        one_time_a_day = frame[time].groupby(days).nunique().max() == 1
        # Assets may close at different times; only one that recurs shows periods within a day.
        once_a_day = entity and not frame.assign(**{time: days}).duplicated(keys).any()
        # One moment has two dates if it is written in zones that are far apart.
        if (one_time_a_day or once_a_day) and days.groupby(frame[time]).nunique().max() == 1:
            frame[time] = days
    frame.index += 1  # Messages count rows from one.
    if entity is not None and (twice := frame.duplicated(keys)).any():
        period, asset = frame.loc[twice.idxmax(), keys]
        raise InputError(f"{path} has {entity} {asset} twice in {listing([period])}; keep one row.")
    return frame, names or [name for name in frame.columns if name not in named]


def _read_observable(
    path: Path, time: str, is_intraday: bool, date_order: "DateOrder | None"
) -> "pd.DataFrame":
    from optrisk.io.table import Column, read_table

    frame = read_table(path, [Column(time, "auto", filled=True)], "number", date_order)
    if frame.shape[1] == 1:
        raise InputError(f"{path} has no factor beside {time}.")
    periods = _periods(frame.pop(time))
    if _has_times(periods) and not is_intraday:
        periods = _days(path, periods, date_order)
    return frame.set_index(periods)


def _has_times(periods: "pd.Series") -> bool:
    if periods.dtype.kind != "M":
        return False
    return periods.dt.tz is not None or bool((periods != periods.dt.normalize()).any())


def _days(path: Path, times: "pd.Series", date_order: "DateOrder | None") -> "pd.Series":
    """The dates as written, which times in UTC no longer show."""
    from optrisk.io.table import Column, read_table

    if times.dt.tz is None:
        return times.dt.normalize()
    return read_table(path, [Column(times.name, "date")], None, date_order)[times.name]


def _periods(labels: "pd.Series") -> "pd.Series":
    """Periods such as 200301 stay whole numbers."""
    is_whole = labels.dtype.kind == "f" and ((labels % 1 == 0) & (labels.abs() < 2**53)).all()
    return labels.astype("int64") if is_whole else labels

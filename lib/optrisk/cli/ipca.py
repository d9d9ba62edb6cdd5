"""`optrisk ipca`: instrumented principal components for a user's own panel."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, echo

from optrisk.cli.ipca_files import IPCA_FILES
from optrisk.errors import InputError, OptriskError

if TYPE_CHECKING:
    import pandas as pd

    from optrisk.factors.fit import IpcaFit
    from optrisk.factors.forecast import IpcaForecast
    from optrisk.io.cells import DateOrder

CONSTANT = "const"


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
    factors: Annotated[int, Option(min=0, help="The number of latent factors.")] = 3,
    intercept: Annotated[bool, Option("--intercept", help="Estimate and test alpha.")] = False,
    observable: Annotated[
        Path | None, Option(help="A table of observable factors: the --time column, then theirs.")
    ] = None,
    test_characteristics: Annotated[
        bool, Option("--test-characteristics", help="Test each one, in the model without alpha.")
    ] = False,
    draws: Annotated[int, Option(min=1, help="Bootstrap draws for each test.")] = 1000,
    seed: Annotated[int, Option(min=0, help="For the bootstrap.")] = 0,
    scheme: Annotated[
        Literal["wild", "package"], Option(help="The bootstrap: ours, or the ipca package's.")
    ] = "wild",
    forecast_after: Annotated[
        int | None, Option(metavar="N", help="Also forecast each period after the first N.")
    ] = None,
    max_iterations: Annotated[int, Option(min=1, help="For each start of the search.")] = 2000,
    jobs: Annotated[int, Option(min=1, help="Threads for the bootstrap.")] = 1,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option(help="For dates such as 01/02/24.")
    ] = None,
    out: Annotated[Path | None, Option(help="A folder for the results as CSV files.")] = None,
) -> None:
    """Fit IPCA to a panel of returns and characteristics, and print a summary."""
    import pandas as pd
    from threadpoolctl import threadpool_limits

    from optrisk.factors.fit import fit_ipca
    from optrisk.factors.forecast import forecast_ipca
    from optrisk.factors.panel import reduce_panel
    from optrisk.factors.sample import SkippedPeriods

    if out is not None:
        IPCA_FILES.prepare(out, [panel, observable])
    frame, names = _read_panel(panel, returns, time, entity, characteristics, date_order)
    is_intraday = _has_times(frame[time])
    if is_intraday and entity is None and frame[time].value_counts().median() <= factors + 1:
        raise InputError(
            f"{panel}: most times in {time} have too few rows for {factors} factors. If the "
            "periods are days, give --entity; else write each row's period in place of its time."
        )
    if constant:
        if CONSTANT in frame:
            raise InputError(f"{panel} already has a column {CONSTANT}; leave out --constant.")
        frame, names = frame.assign(**{CONSTANT: 1.0}), [*names, CONSTANT]
    observed = None
    if observable is not None:
        observed = _read_observable(observable, time, is_intraday, date_order)
    model: dict = {"factors": factors, "observable": observed, "max_iterations": max_iterations}
    bootstrap: dict = {"draws": draws, "seed": seed, "scheme": scheme, "jobs": jobs}
    tests: list[tuple] = []
    forecast = None
    try:
        # The summary counts the periods left out.
        with (
            threadpool_limits(1),
            warnings.catch_warnings(action="ignore", category=SkippedPeriods),
        ):
            reduced = reduce_panel(frame, returns=returns, time=time, characteristics=names)
            fit = fit_ipca(reduced, intercept=intercept, **model)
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
            if forecast_after is not None:
                forecast = forecast_ipca(
                    reduced, min_periods=forecast_after, intercept=intercept, **model
                )
                echo(f"\nUncentred R² out of sample, {len(forecast.periods):,} periods")
                echo(forecast.r2_summary())
    except OptriskError as error:
        raise type(error)(f"{panel}: {error}") from None
    if out is not None:
        columns = ["test", "characteristic", "r2_reduction", "statistic", "pvalue"]
        _write(out, fit, pd.DataFrame(tests, columns=columns), forecast)


def _read_panel(
    path: Path,
    returns: str,
    time: str,
    entity: str | None,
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
    named = [*keys, returns, *names]
    if repeated := [name for name in dict.fromkeys(named) if named.count(name) > 1]:
        raise InputError(f"Column {listing(repeated)} is named twice in the options.")
    columns = [Column(time, "auto", filled=True), *map(Column, [returns, *names])]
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


def _write(
    out: Path, fit: "IpcaFit", tests: "pd.DataFrame", forecast: "IpcaForecast | None"
) -> None:
    """Write every table, empty if it was not asked for, so that none is left from another run."""
    import pandas as pd

    from optrisk.io.storage import write_csv

    r2 = {"in sample": fit.r2} | ({} if forecast is None else {"out of sample": forecast.r2})
    tables = [
        *fit.to_frames(),
        fit.managed.reset_index(),
        pd.DataFrame(r2).T.reset_index(names="sample"),
        tests,
        (fit.factors.iloc[:0] if forecast is None else forecast.factors).reset_index(),
    ]
    with IPCA_FILES.replacing(out) as new:
        for name, table in zip(IPCA_FILES.names, tables, strict=True):
            write_csv(table, new / name)
    echo(f"\nWrote {', '.join(IPCA_FILES.names)} in {out}")

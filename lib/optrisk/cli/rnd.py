"""`optrisk rnd`: densities from files of quotes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, echo

from optrisk.cli.pairs import Select, column_map, selection
from optrisk.density.folder_files import RND_FILES
from optrisk.density.reasons import commonest
from optrisk.density.registry import DEFAULT_METHOD, METHODS, VARIANTS
from optrisk.io.no_memory import check_memory_limit

if TYPE_CHECKING:
    import pandas as pd

    from optrisk.density.collection import DensitySet
    from optrisk.density.tally import Tally

ROWS_SHOWN = 12
SHOWN = ["spot", "forward", "vol", "skew", "kurt", "var", "es", "quality"]


def command(
    files: Annotated[
        list[Path], Argument(help="Quotes or implied volatilities, as a vendor gives them.")
    ],
    out: Annotated[Path, Option(help="The folder for metrics, densities and skipped chains.")],
    method: Annotated[
        list[str] | None,
        Option(
            help=f"{', '.join(METHODS)}, all, or your own module:function. May be repeated. "
            f"The paper's own recipes are {', '.join(VARIANTS)}. [default: {DEFAULT_METHOD}]"
        ),
    ] = None,
    horizon: Annotated[
        list[float] | None,
        Option(metavar="DAYS", help="Also give the density at this horizon. May be repeated."),
    ] = None,
    below: Annotated[
        list[float] | None,
        Option(metavar="R", help="The chance of a return below R, such as -0.2. May be repeated."),
    ] = None,
    above: Annotated[
        list[float] | None,
        Option(metavar="R", help="The chance of a return above R, such as 0.2. May be repeated."),
    ] = None,
    quantile: Annotated[
        list[float] | None,
        Option(metavar="P", help="The return at this level, such as 0.05. May be repeated."),
    ] = None,
    select: Select = None,
    earnings: Annotated[Path | None, Option(help="A table: underlying, date.")] = None,
    separate: Annotated[
        bool, Option("--separate", help="Let joint fit each expiry alone.")
    ] = False,
    jobs: Annotated[int | None, Option(min=1, help="Threads. [default: all cores]")] = None,
    spot: Annotated[float | None, Option(help="The underlying's price.")] = None,
    rate: Annotated[float | None, Option(help="Annual, continuous, decimal: 0.04.")] = None,
    date: Annotated[str | None, Option(help="The quote date, YYYY-MM-DD.")] = None,
    expiry: Annotated[str | None, Option(help="The expiry date, YYYY-MM-DD.")] = None,
    time: Annotated[
        str | None, Option(help="The time of the quotes, HH:MM, if not the close.")
    ] = None,
    type: Annotated[str | None, Option(help="C or P.")] = None,
    style: Annotated[str | None, Option(help="A (American) or E (European).")] = None,
    dividend_yield: Annotated[float | None, Option(help="Annual, continuous, decimal.")] = None,
    dividends: Annotated[Path | None, Option(help="A table: underlying, ex_date, amount.")] = None,
    underlying: Annotated[str | None, Option(help="The underlying's symbol.")] = None,
    futures: Annotated[
        bool, Option("--futures", help="The underlying is a futures price.")
    ] = False,
    column: Annotated[
        list[str] | None,
        Option(metavar="OURS=THEIRS", help="Map a column; OURS= ignores one. May be repeated."),
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option(help="For dates such as 01/02/24.")
    ] = None,
    premium_in: Annotated[
        Literal["currency", "underlying"] | None,
        Option(help="The unit of the prices: underlying for premiums in coin."),
    ] = None,
    encoding: Annotated[str | None, Option(help="For text that is not UTF-8: cp1252.")] = None,
    tail_level: Annotated[float, Option(help="The level of VaR and ES.")] = 0.1,
    solver: Annotated[
        Literal["fast", "reference"], Option(help="For cgp; the reference uses CVXOPT.")
    ] = "fast",
    as_published: Annotated[
        bool,
        Option("--as-published", help="Fit cgp, spline, gev and bkm by the paper's own recipes."),
    ] = False,
) -> None:
    """Fit a risk-neutral density to every chain. --spot to --underlying give what a file lacks."""
    check_memory_limit()
    from tqdm import tqdm

    from optrisk.density.fitting import Fitting, methods_named
    from optrisk.density.many import fit_to_folder
    from optrisk.io.scratch import rooms

    methods = methods_named(method or [])
    for each in methods:
        if each.is_users:
            each.users_code()  # Refuse a misspelt one before the quotes are read.
    names = [each.name for each in methods]
    has_solver = any(each.family == "cgp" for each in methods)
    settings: dict[str, Any] = {"solver": solver} if has_solver else {}
    RND_FILES.prepare(out, [*files, dividends, earnings])
    with rooms(out / "sort") as room:
        fitting = Fitting(
            files,
            names,
            horizons=horizon or [],
            below=below or [],
            above=above or [],
            quantile=quantile or [],
            select=selection(select),
            dividends=dividends,
            earnings=earnings,
            separate=separate,
            futures=futures,
            as_published=as_published,
            tail_level=tail_level,
            jobs=jobs,
            room=room,
            spot=spot,
            rate=rate,
            date=date,
            expiry=expiry,
            time=time,
            type=type,
            style=style,
            dividend_yield=dividend_yield,
            underlying=underlying,
            columns=column_map(column),
            date_order=date_order,
            premium_in=premium_in,
            encoding=encoding,
            **settings,
        )
        said, total = fitting.notes, fitting.chains * len(names)
        echo("\n".join([f"Read {fitting.count:,} quotes in {fitting.chains:,} chain(s).", *said]))
        with tqdm(total=total, unit=" fits", delay=1, disable=None, leave=False) as bar:
            fits, tally, report = fit_to_folder(fitting, out, room, bar.update)
    shown = list(dict.fromkeys([*SHOWN, *fitting.questions.names]))
    lines = [*fits.notes[len(said) :], *_chains(fits, tally, names, shown)]
    if horizon:
        found, missed = tally.rows["horizons.csv"], tally.horizon_reasons
        lines.append(f"Horizons: {found:,} found, {missed.total():,} skipped{commonest(missed)}")
        lines += _printed(fits.horizons[["underlying", "days", "method", *shown]])
    if earnings:
        lines += [f"Earnings: {tally.rows['events.csv']:,} implied move(s)", *_printed(fits.events)]
    echo("\n".join([*lines, *report]) + f" in {out}")


def _chains(
    results: "DensitySet", tally: "Tally", methods: list[str], columns: list[str]
) -> list[str]:
    from optrisk.density.quality import QUALITIES

    shown = {
        name: count for name, count in results.dropped.items() if count or "not applied" in name
    }
    lines = ["Quotes dropped by the paper's filters (these never apply to joint):"] if shown else []
    lines += [f"  {count:>9,}  {name}" for name, count in shown.items()]
    for method in methods:
        fits, reasons, sums = tally.qualities[method], tally.reasons[method], tally.sums[method]
        line = f"{method}: {fits.total():,} fitted, {reasons.total():,} skipped"
        if sums["with_repriced"]:
            line += f"; {sums['repriced'] / sums['with_repriced']:.1%} repriced within the spread"
        if sums["screened"]:
            line += f"; {sums['screened']:,.0f} quotes screened out"
        if not fits:
            line += f" ({max(sorted(reasons), key=reasons.__getitem__)})"
        lines.append(line)
        doubted = [(word, count) for word, count in fits.most_common() if word != "ok"]
        lines += [f"  {n:>9,}  quality {word}: {QUALITIES[word]}" for word, n in doubted]
    return [*lines, *_printed(results.metrics[["underlying", "expiry", "method", *columns]])]


def _printed(table: "pd.DataFrame") -> list[str]:
    if not 0 < len(table) <= ROWS_SHOWN:
        return []
    formats: dict = {"float_format": "{:.4f}".format, "formatters": {"days": "{:g}".format}}
    return [table.to_string(index=False, na_rep="", **formats)]

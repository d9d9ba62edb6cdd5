"""`optrisk rnd`: densities from files of quotes."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, echo

from optrisk.density.folder_files import RND_FILES
from optrisk.density.reasons import commonest
from optrisk.density.registry import DEFAULT_METHOD, METHODS, method_named
from optrisk.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from optrisk.density.store import Outcome

ROWS_SHOWN = 12
SHOWN = ["spot", "forward", "vol", "skew", "kurt", "var", "es", "quality"]


def command(
    files: Annotated[list[Path], Argument(help="Quotes: CSV, Parquet or a vendor's download.")],
    out: Annotated[Path, Option(help="The folder for metrics, densities and skipped chains.")],
    method: Annotated[
        list[str] | None,
        Option(
            help=f"{', '.join(METHODS)}, all, or your own module:function. May be repeated. "
            f"[default: {DEFAULT_METHOD}]"
        ),
    ] = None,
    horizon: Annotated[
        list[float] | None,
        Option(metavar="DAYS", help="Also give the density at this horizon. May be repeated."),
    ] = None,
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
        list[str] | None, Option(metavar="OURS=THEIRS", help="Map a column. May be repeated.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option(help="For dates such as 01/02/24.")
    ] = None,
    tail_level: Annotated[float, Option(help="The level of VaR and ES.")] = 0.1,
    solver: Annotated[
        Literal["fast", "reference"], Option(help="For cgp; the reference uses CVXOPT.")
    ] = "fast",
) -> None:
    """Fit a risk-neutral density to every chain. --spot to --underlying give what a file lacks."""
    from joblib import cpu_count  # Heeds a container's or scheduler's limit.
    from threadpoolctl import threadpool_limits
    from tqdm import tqdm

    from optrisk.density.folder import write_rnd_folder
    from optrisk.density.horizons import checked_horizons
    from optrisk.market.reading.given import Notes
    from optrisk.market.reading.quotes import Given, read_quotes
    from optrisk.market.reading.stock_tables import side_table
    from optrisk.market.tables import chain_starts

    names = _methods(method or [DEFAULT_METHOD])
    RND_FILES.prepare(out, [*files, dividends, earnings])
    horizons = checked_horizons(horizon or [])
    given = Given(
        spot=spot,
        rate=rate,
        date=date,
        expiry=expiry,
        time=time,
        type=type,
        style=style,
        dividend_yield=dividend_yield,
        underlying=underlying,
        columns=_column_map(column or []),
        date_order=date_order,
    )
    read = read_quotes(files, given)
    underlyings = read.quotes["underlying"].unique()
    schedule = side_table("dividends", dividends, underlyings, date_order)
    announced = side_table("earnings", earnings, underlyings, date_order)
    chains = len(chain_starts(read.quotes)) - 1
    echo("\n".join([f"Read {len(read.quotes):,} quotes in {chains:,} chain(s).", *read.notes]))
    with (
        threadpool_limits(1),
        tqdm(total=chains * len(names), unit=" fits", delay=1, disable=None, leave=False) as bar,
    ):
        outcome = write_rnd_folder(
            read.quotes,
            out,
            [(method_named(name), {"solver": solver} if name == "cgp" else {}) for name in names],
            schedule,
            futures,
            notes := Notes(),
            horizons=horizons,
            earnings=announced,
            separate=separate,
            progress=bar.update,
            tail_level=tail_level,
            jobs=jobs or cpu_count(),
        )
    echo("\n".join([*notes.sentences(), *_summary(outcome, names)]))
    echo(f"Wrote {', '.join(outcome.files)} in {out}")


def _methods(asked: list[str]) -> list[str]:
    words = [word if ":" in word else word.lower() for word in asked]
    names = [name for word in words for name in (METHODS if word == "all" else [word])]
    for method in map(method_named, names):
        if method.is_users:
            method.users_code()  # Refuse a misspelt one before the quotes are read.
    return list(dict.fromkeys(names))


def _column_map(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise InputError(
                f"--column takes OURS=THEIRS, such as strike=Basispreis, not {pair!r}."
            )
    return dict(pair.split("=", 1) for pair in pairs)


def _summary(outcome: "Outcome", methods: list[str]) -> list[str]:
    from optrisk.density.quality import QUALITIES

    metrics, is_chain = outcome.metrics, outcome.skipped["expiry"].notna()
    skipped = outcome.skipped[is_chain]
    shown = {
        name: count for name, count in outcome.dropped.items() if count or "not applied" in name
    }
    lines = ["Quotes dropped by the paper's filters (these never apply to joint):"] if shown else []
    lines += [f"  {count:>9,}  {name}" for name, count in shown.items()]
    for method in methods:
        fits, reasons = metrics[metrics["method"] == method], skipped[skipped["method"] == method]
        line = f"{method}: {len(fits):,} fitted, {len(reasons):,} skipped"
        if fits["repriced"].notna().any():
            line += f"; {fits['repriced'].mean():.1%} repriced within the spread"
        if fits["screened"].sum():
            line += f"; {fits['screened'].sum():,.0f} quotes screened out"
        if fits.empty:
            line += f" ({reasons['reason'].mode().iloc[0]})"
        lines.append(line)
        doubted = fits["quality"].value_counts().drop("ok", errors="ignore")
        lines += [f"  {n:>9,}  quality {word}: {QUALITIES[word]}" for word, n in doubted.items()]
    if 0 < len(metrics) <= ROWS_SHOWN:
        lines.append(_printed(metrics[["underlying", "expiry", "method", *SHOWN]]))
    if outcome.horizons is not None:
        missed = commonest(Counter(outcome.skipped.loc[~is_chain, "reason"]))
        lines.append(
            f"Horizons: {len(outcome.horizons):,} found, {sum(~is_chain):,} skipped{missed}"
        )
        if 0 < len(outcome.horizons) <= ROWS_SHOWN:
            lines.append(_printed(outcome.horizons[["underlying", "days", "method", *SHOWN]]))
    if outcome.events is not None:
        lines.append(f"Earnings: {len(outcome.events):,} implied move(s)")
        if 0 < len(outcome.events) <= ROWS_SHOWN:
            lines.append(_printed(outcome.events))
    return lines


def _printed(table: "pd.DataFrame") -> str:
    return table.to_string(
        index=False, float_format="{:.4f}".format, na_rep="", formatters={"days": "{:g}".format}
    )

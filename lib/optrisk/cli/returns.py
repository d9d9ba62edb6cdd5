"""`optrisk returns`: delta-hedged returns from files of quotes."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, echo

from optrisk.cli.pairs import column_map, selection
from optrisk.io.output_folder import OutputFiles

# No release wrote these without a record of them.
RETURNS_FILES = OutputFiles(["returns.parquet", "returns.csv", "counts.csv"], lambda path: False)


def command(
    files: Annotated[list[Path], Argument(help="Quotes of several days, as a vendor gives them.")],
    out: Annotated[Path, Option(help="The folder for the returns and their counts.")],
    frequency: Annotated[
        Literal["daily", "monthly"], Option(help="Monthly runs from one expiry to the next.")
    ] = "daily",
    scale: Annotated[
        Literal["spot", "price", "capital"], Option(help="What divides the profit.")
    ] = "spot",
    spread_share: Annotated[
        float, Option(help="Of the way from midpoint to ask or bid, paid in ret_net.")
    ] = 1.0,
    prices: Annotated[Path | None, Option(help="A table: underlying, date, close, ret.")] = None,
    dividends: Annotated[Path | None, Option(help="A table: underlying, ex_date, amount.")] = None,
    settlements: Annotated[Path | None, Option(help="A table: underlying, expiry, value.")] = None,
    start: Annotated[str | None, Option(help="The first day of purchase, YYYY-MM-DD.")] = None,
    end: Annotated[str | None, Option(help="The last day of purchase.")] = None,
    moneyness: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="Buy only these strikes over spot: 0.9 1.1."),
    ] = None,
    days: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="Buy only these days to expiry: 20 60."),
    ] = None,
    standard: Annotated[
        bool, Option("--standard", help="Use only standard monthly contracts.")
    ] = False,
    select: Annotated[
        list[str] | None,
        Option(metavar="underlying=NAME", help="Only this underlying. May be repeated."),
    ] = None,
    expect_dividends: Annotated[
        bool, Option("--expect-dividends", help="Compute greeks from past dividends alone.")
    ] = False,
    csv: Annotated[bool, Option("--csv", help="Write the returns as CSV, not Parquet.")] = False,
    jobs: Annotated[int | None, Option(min=1, help="Threads. [default: all cores]")] = None,
    rate: Annotated[float | None, Option(help="Annual, continuous, decimal: 0.04.")] = None,
    style: Annotated[str | None, Option(help="A (American) or E (European).")] = None,
    dividend_yield: Annotated[float | None, Option(help="Annual, continuous, decimal.")] = None,
    underlying: Annotated[str | None, Option(help="The underlying's symbol.")] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="OURS=THEIRS", help="Map a column; OURS= ignores one. May be repeated."),
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option(help="For dates such as 01/02/24.")
    ] = None,
    encoding: Annotated[str | None, Option(help="For text that is not UTF-8: cp1252.")] = None,
) -> None:
    """Give every option's hedged return. --rate to --underlying give what a file lacks."""
    import pyarrow as pa

    from optrisk.io.atomic import atomic
    from optrisk.io.storage import csv_text, write_csv, write_tables
    from optrisk.market.reading.given import Given, Notes
    from optrisk.options.holding import Strategy
    from optrisk.options.returns import count_returns, purchase_days, return_parts

    RETURNS_FILES.prepare(out, [*files, prices, dividends, settlements])
    strategy = Strategy(
        scale=scale,
        spread_share=spread_share,
        **purchase_days(start, end),
        moneyness=moneyness,
        days=days,
        standard=standard,
        expect_dividends=expect_dividends,
    )
    given = Given(
        rate=rate,
        style=style,
        dividend_yield=dividend_yield,
        underlying=underlying,
        columns=column_map(column),
        date_order=date_order,
        encoding=encoding,
    )
    tables = {"prices": prices, "dividends": dividends, "settlements": settlements}
    notes, counts = Notes(), []

    def parts() -> Iterator:
        chosen = selection(select)
        for part in return_parts(files, frequency, strategy, tables, given, notes, chosen, jobs):
            counts.append(count_returns(part))
            yield part

    with RETURNS_FILES.replacing(out) as new:
        if csv:
            with atomic(new / "returns.csv") as partial, partial.open("wb") as file:
                for text in map(csv_text, parts()):
                    file.write((text.partition("\n")[2] if file.tell() else text).encode())
        else:
            stored = (pa.Table.from_pandas(part, preserve_index=False) for part in parts())
            first = next(stored)
            write_tables(
                chain([first], stored),
                first.schema,
                new / "returns.parquet",
                use_dictionary=["underlying", "type", "settlement", "defect", "closed_at"],
                write_statistics=["underlying", "date"],
            )
        total = sum(counts[1:], counts[0])
        write_csv(total.reset_index(), new / "counts.csv")
    lines = [f"{count:>11,}  {event}" for event, count in total.items() if count]
    wrote = f"Wrote returns.{'csv' if csv else 'parquet'} and counts.csv in {out}"
    echo("\n".join([*notes.sentences(), *lines, wrote]))

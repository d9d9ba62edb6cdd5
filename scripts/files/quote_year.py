from functools import partial

from optrisk.io.atomic import write_text
from optrisk.io.storage import read_parquet, write_csv
from optrisk.market.files.quote_years import write_quotes
from optrisk.options.day import day_markets
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given = snakemake.input
    skipped, notes = write_quotes(
        int(snakemake.wildcards.year),
        given.parsed,
        snakemake.output.quotes,
        partial(day_markets, futures=settings["futures"]),
        spot=settings["spot"],
        prices=read_parquet(given.prices) if given.prices else None,
        bills=read_parquet(given.bills) if given.bills else None,
    )
    write_csv(skipped, snakemake.output.skipped)
    write_text("".join(f"{note}\n" for note in notes), snakemake.output.notes)

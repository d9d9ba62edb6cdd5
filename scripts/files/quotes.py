from optrisk.atomic import atomic
from optrisk.market.files.quotes import write_quotes
from optrisk.storage import read_parquet, write_csv
from optrisk.workflow.job import job

with job(snakemake):
    given = snakemake.input
    skipped, notes = write_quotes(
        int(snakemake.wildcards.year),
        given.parsed,
        snakemake.output.quotes,
        prices=read_parquet(given.prices) if given.prices else None,
        bills=read_parquet(given.bills) if given.bills else None,
    )
    write_csv(skipped, snakemake.output.skipped)
    with atomic(snakemake.output.notes) as path:
        path.write_text("".join(f"{note}\n" for note in notes), encoding="utf-8")

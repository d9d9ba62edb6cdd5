from optrisk.atomic import atomic
from optrisk.market.files.catalogue import Catalogue
from optrisk.market.files.quotes import require_year, write_quotes
from optrisk.storage import read_parquet, write_csv
from optrisk.workflow.job import job

with job(snakemake):
    given, year = snakemake.input, int(snakemake.wildcards.year)
    for catalogue in given.catalogue:
        require_year(year, Catalogue(catalogue).years())
    skipped, notes = write_quotes(
        given.parts,
        snakemake.output.quotes,
        origin=f"files.quotes, {year}",
        prices=read_parquet(given.prices) if given.prices else None,
        bills=read_parquet(given.bills) if given.bills else None,
    )
    write_csv(skipped, snakemake.output.skipped)
    with atomic(snakemake.output.notes) as path:
        path.write_text("".join(f"{note}\n" for note in notes), encoding="utf-8")

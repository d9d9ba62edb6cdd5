from optrisk.storage import read_parquet, write_csv
from optrisk.studies.chains import write_chains
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given = snakemake.input
    counts, skipped = write_chains(
        given.quotes[0],
        snakemake.output.chains,
        year=int(snakemake.wildcards.year),
        activity=read_parquet(given.activity),
        members=read_parquet(given.members) if given.members else None,
        earnings=read_parquet(given.earnings) if given.earnings else None,
        **settings,
    )
    write_csv(counts, snakemake.output.counts)
    write_csv(skipped, snakemake.output.skipped)

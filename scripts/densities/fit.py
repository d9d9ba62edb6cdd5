from optrisk.storage import read_parquet, write_csv
from optrisk.studies.densities import write_densities
from optrisk.workflow.job import job

with job(snakemake) as settings:
    skipped = write_densities(
        snakemake.input.chains,
        snakemake.output.densities,
        paid=read_parquet(snakemake.input.dividends) if snakemake.input.dividends else None,
        jobs=snakemake.threads,
        **settings,
    )
    write_csv(skipped, snakemake.output.skipped)

from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.r1 import r1_by_stock
from optrisk.workflow.job import job

with job(snakemake) as settings:
    panels = dict(
        zip(settings.pop("methods"), map(read_parquet, snakemake.input.implied), strict=True)
    )
    fits = r1_by_stock(panels, read_parquet(snakemake.input.returns), **settings)
    write_parquet(fits, snakemake.output.fits)

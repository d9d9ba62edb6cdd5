from optrisk.storage import read_parquet, write_parquet
from optrisk.studies.density_paper.table5 import r1_by_stock
from optrisk.workflow.job import job

with job(snakemake) as settings:
    panels = {method: read_parquet(snakemake.input[method]) for method in settings.pop("methods")}
    fits = r1_by_stock(panels, read_parquet(snakemake.input.returns), **settings)
    write_parquet(fits, snakemake.output.fits)

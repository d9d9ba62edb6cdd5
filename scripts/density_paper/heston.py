from optrisk.density.method import Method
from optrisk.io.storage import write_parquet
from optrisk.papers.density.panels.heston import heston_losses
from optrisk.workflow.job import job

with job(snakemake) as settings:
    method = Method(**settings.pop("method"))
    write_parquet(heston_losses(method, **settings), snakemake.output.losses)

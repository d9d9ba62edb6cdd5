from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.stock_options.panels.models import estimate_models
from optrisk.workflow.job import job

with job(snakemake) as settings:
    estimates = estimate_models(read_parquet(snakemake.input.panel), **settings)
    for name, frame in estimates._asdict().items():
        write_parquet(frame, snakemake.output[name])

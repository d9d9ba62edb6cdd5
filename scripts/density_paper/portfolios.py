from optrisk.storage import read_parquet, write_parquet
from optrisk.studies.density_paper.table19 import portfolio_returns
from optrisk.workflow.job import job

with job(snakemake) as settings:
    panels = {method: read_parquet(snakemake.input[method]) for method in settings.pop("methods")}
    portfolios = portfolio_returns(panels, read_parquet(snakemake.input.returns), **settings)
    write_parquet(portfolios, snakemake.output.portfolios)

from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.portfolios import portfolio_returns
from optrisk.workflow.job import job

with job(snakemake) as settings:
    panels = dict(
        zip(settings.pop("methods"), map(read_parquet, snakemake.input.implied), strict=True)
    )
    portfolios = portfolio_returns(panels, read_parquet(snakemake.input.returns), **settings)
    write_parquet(portfolios, snakemake.output.portfolios)

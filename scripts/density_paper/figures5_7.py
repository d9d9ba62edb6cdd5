from optrisk.storage import read_parquet
from optrisk.studies.density_paper.figures5_7 import portfolio_figure
from optrisk.studies.density_paper.monthly_tests import MonthlyTests
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    tests = MonthlyTests(**settings.pop("tests"))
    save(portfolio_figure(read_parquet(snakemake.input.portfolios), tests=tests, **settings))

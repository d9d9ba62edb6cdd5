from optrisk.storage import read_parquet
from optrisk.studies.density_paper.monthly_tests import MonthlyTests
from optrisk.studies.density_paper.table19 import table19
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    tests = MonthlyTests(**settings.pop("tests"))
    save(table19(read_parquet(snakemake.input.portfolios), tests=tests, **settings))

from optrisk.storage import read_parquet
from optrisk.studies.density_paper.models import join
from optrisk.studies.density_paper.monthly_tests import MonthlyTests
from optrisk.studies.density_paper.tables9_17 import crash_table
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    tests = MonthlyTests(**settings.pop("tests"))
    save(crash_table(join(*map(read_parquet, snakemake.input.panels)), tests=tests, **settings))

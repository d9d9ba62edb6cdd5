from optrisk.storage import read_parquet
from optrisk.studies.density_paper.models import join
from optrisk.studies.density_paper.monthly_tests import MonthlyTests
from optrisk.studies.density_paper.tables9_17 import comparison_table
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    tests = MonthlyTests(**settings.pop("tests"))
    given = snakemake.input
    shared = [read_parquet(given.controls), read_parquet(given.crash)]
    panels = {name: join(read_parquet(given[name]), *shared) for name in settings.pop("methods")}
    save(comparison_table(panels, tests=tests, **settings))

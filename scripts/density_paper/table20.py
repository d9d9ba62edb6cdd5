from optrisk.storage import read_parquet
from optrisk.studies.density_paper.models import join
from optrisk.studies.density_paper.monthly_tests import MonthlyTests
from optrisk.studies.density_paper.tables20_21 import table20
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    given = snakemake.input
    returns = read_parquet(given.returns)
    panels = {name: join(read_parquet(given[name]), returns) for name in settings["methods"]}
    save(table20(panels, MonthlyTests(**settings["tests"])))

from optrisk.storage import read_parquet
from optrisk.studies.density_paper.models import join, naming
from optrisk.studies.density_paper.monthly_tests import MonthlyTests
from optrisk.studies.density_paper.tables20_21 import table21
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    method, tests = settings.pop("method"), MonthlyTests(**settings.pop("tests"))
    panel = join(*map(read_parquet, snakemake.input.panels))
    save(naming(table21(panel, tests), method))

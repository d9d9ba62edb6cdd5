from optrisk.storage import read_parquet
from optrisk.studies.density_paper.models import join, naming
from optrisk.studies.density_paper.monthly_tests import MonthlyTests
from optrisk.studies.density_paper.tables6_8 import panel_table
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    method, tests = settings.pop("method"), MonthlyTests(**settings.pop("tests"))
    panel = join(*map(read_parquet, snakemake.input.panels))
    save(naming(panel_table(panel, tests=tests, **settings), method))

from optrisk.storage import read_parquet
from optrisk.studies.density_paper.models import join, naming
from optrisk.studies.density_paper.tables6_8 import panel_table
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    method = settings.pop("method")
    panel = join(*map(read_parquet, snakemake.input.panels))
    save(naming(panel_table(panel, **settings), method))

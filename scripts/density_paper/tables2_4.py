from optrisk.storage import read_parquet
from optrisk.studies.density_paper.models import join
from optrisk.studies.density_paper.tables2_4 import significance_table
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    save(significance_table(join(*map(read_parquet, snakemake.input.panels)), **settings))

from optrisk.storage import read_parquet
from optrisk.studies.density_paper.table18 import table18
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    panels = {method: read_parquet(snakemake.input[method]) for method in settings.pop("methods")}
    save(table18(panels, **settings))

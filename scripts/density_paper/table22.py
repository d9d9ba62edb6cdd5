from optrisk.storage import read_parquet
from optrisk.studies.density_paper.tables22_23 import announcements, table22
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    given = snakemake.input
    panels = {method: read_parquet(given[method]) for method in settings.pop("methods")}
    sectors = read_parquet(given.sectors) if given.sectors else None
    save(table22(announcements(panels, read_parquet(given.returns)), sectors, **settings))

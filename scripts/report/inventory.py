from optrisk.workflow.drafts import write_inventory
from optrisk.workflow.job import job

with job(snakemake) as settings:
    drafts = dict(zip(settings["names"], snakemake.input, strict=True))
    write_inventory(
        snakemake.output.inventory, drafts, settings["unsupplied"], settings["withdrawn"]
    )

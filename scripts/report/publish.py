from optrisk.workflow.drafts import publish
from optrisk.workflow.job import job

with job(snakemake):
    publish(snakemake.input.draft, snakemake.output)

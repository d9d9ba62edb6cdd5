from optrisk.workflow.exhibits import write_exhibit
from optrisk.workflow.job import job

with job(snakemake) as settings:
    if settings.pop("takes_jobs"):
        settings["arguments"] = settings["arguments"] | {"jobs": snakemake.threads}
    write_exhibit(dict(snakemake.input.items()), snakemake.output.draft, **settings)

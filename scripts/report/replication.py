from optrisk.io.storage import write_csv
from optrisk.report.replication import replication
from optrisk.workflow.drafts import LACKING, read_draft
from optrisk.workflow.job import job

with job(snakemake) as settings:
    drafts = dict(zip(settings["names"], map(read_draft, snakemake.input.drafts), strict=True))
    lacks = {name: files[LACKING].decode() for name, files in drafts.items() if LACKING in files}
    built = {name: files for name, files in drafts.items() if name not in lacks}
    verdicts = replication(built, lacks | settings["unsupplied"], settings["config"])
    write_csv(verdicts, snakemake.output.verdicts)

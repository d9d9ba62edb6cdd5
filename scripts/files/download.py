from optrisk.market.downloads import download
from optrisk.workflow.job import job

with job(snakemake) as settings:
    download(snakemake.wildcards.series, settings["url"], snakemake.output.file)

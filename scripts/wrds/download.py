from optrisk.io.storage import read_parquet
from optrisk.market.wrds.downloads import download, requests_for
from optrisk.market.wrds.raw import write_listing
from optrisk.workflow.job import job

with job(snakemake) as settings:
    securities = read_parquet(snakemake.input.securities) if snakemake.input.securities else None
    requests = requests_for(securities=securities, **settings)
    write_listing(download(requests, **snakemake.params.access), snakemake.output.listing)

from optrisk.storage import read_parquet, write_parquet
from optrisk.studies.ipca_paper.models import fit_specification
from optrisk.workflow.job import job

with job(snakemake) as settings:
    characteristics = read_parquet(snakemake.input.characteristics)
    fitted = fit_specification(snakemake.wildcards.specification, characteristics, **settings)
    for name, frame in fitted._asdict().items():
        write_parquet(frame, snakemake.output[name])

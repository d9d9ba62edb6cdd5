from optrisk.storage import write_csv, write_parquet
from optrisk.studies.ipca_paper.characteristics import instruments
from optrisk.studies.ipca_paper.samples import build_sample
from optrisk.studies.ipca_paper.specifications import characteristics_of
from optrisk.workflow.job import job

with job(snakemake) as settings:
    scaling = settings.pop("scaling")
    sample, counts = build_sample(snakemake.input.returns, **settings)
    write_parquet(sample, snakemake.output.sample)
    write_csv(counts, snakemake.output.counts)
    names = characteristics_of(snakemake.wildcards.panel)
    write_parquet(instruments(sample, names, scaling), snakemake.output.characteristics)

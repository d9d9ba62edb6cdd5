from optrisk.storage import read_parquet, write_csv, write_parquet
from optrisk.studies.ipca_paper.characteristics import instruments
from optrisk.studies.ipca_paper.samples import build_sample, sample_counts
from optrisk.studies.ipca_paper.specifications import characteristics_of
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given, scaling = snakemake.input, settings.pop("scaling")
    sample, dropped = build_sample(given.returns, **settings)
    write_parquet(sample, snakemake.output.sample)
    counts = sample_counts(sample, dropped, read_parquet(given.periods), read_parquet(given.days))
    write_csv(counts, snakemake.output.counts)
    names = characteristics_of(snakemake.wildcards.panel)
    write_parquet(instruments(sample, names, scaling), snakemake.output.characteristics)

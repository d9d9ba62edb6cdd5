from optrisk.io.precision import to_seven_digits
from optrisk.io.storage import read_parquet, write_csv, write_parquet
from optrisk.options.index_returns import GREEKS
from optrisk.papers.ipca.panels.characteristics import instruments
from optrisk.papers.ipca.panels.samples import build_sample, pooled_bounds, sample_counts
from optrisk.papers.ipca.specifications import characteristics_of
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given, scaling = snakemake.input, settings.pop("scaling")
    if not settings.pop("trim_within_date"):
        pooled = read_parquet(given.returns, ["embed_lev", "defect", "open_interest"])
        settings["leverage_bounds"] = pooled_bounds(pooled, settings["leverage_trim"])
    sample, dropped = build_sample(map(read_parquet, given.returns), **settings)
    write_parquet(to_seven_digits(sample, GREEKS), snakemake.output.sample)
    counts = sample_counts(sample, dropped, read_parquet(given.periods), read_parquet(given.days))
    write_csv(counts, snakemake.output.counts)
    names = characteristics_of(snakemake.wildcards.panel)
    write_parquet(instruments(sample, names, scaling), snakemake.output.characteristics)

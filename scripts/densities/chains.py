import pyarrow.parquet as pq

from optrisk.io.storage import read_parquet, write_csv, write_tables
from optrisk.market.tables import stream_quotes, to_arrow
from optrisk.papers.density.panels.sample import CHAINS_SCHEMA, QUOTE_FIELDS, YearSample
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given, made = snakemake.input, snakemake.output
    tables = (
        read_parquet(f) if f else None for f in (given.members, given.earnings, given.dividends)
    )
    sample = YearSample(
        int(snakemake.wildcards.year), read_parquet(given.activity), *tables, **settings
    )
    pieces = stream_quotes(given.quotes[0], [field.name for field in QUOTE_FIELDS], sample.dates)
    chains = (to_arrow(sample.select(quotes), CHAINS_SCHEMA) for quotes in pieces)
    write_tables(chains, CHAINS_SCHEMA, made.chains)
    write_csv(sample.counts(pq.read_metadata(given.quotes[0]).num_rows), made.counts)
    write_csv(sample.skipped(), made.skipped)

import pandas as pd

from optrisk.density.columns import HORIZON_SCHEMA, SKIPPED_COLUMNS
from optrisk.io.storage import parquet_writer, read_parquet, write_csv
from optrisk.market.settings import Filters
from optrisk.market.tables import to_arrow
from optrisk.papers.density.panels.constant_maturity import constant_maturity
from optrisk.workflow.fits import fit_pieces, shard_quotes
from optrisk.workflow.job import job

with job(snakemake) as settings, parquet_writer(snakemake.output.panel, HORIZON_SCHEMA) as writer:
    given = snakemake.input
    paid, earnings = (read_parquet(f) if f else None for f in (given.dividends, given.earnings))
    skipped = [pd.DataFrame(columns=[*SKIPPED_COLUMNS, "days"])]
    options = {"filters": Filters(**settings["filters"]), "jobs": snakemake.threads}
    pieces = shard_quotes(given.quotes[0], settings)
    for fitted in fit_pieces(pieces, paid, settings, earnings=earnings, **options):
        rows, missed = constant_maturity(
            fitted, settings["horizons"], paid, earnings, settings["tail_level"]
        )
        writer.write_table(to_arrow(rows, HORIZON_SCHEMA))
        skipped.extend([fitted.skipped, missed])
    rows = pd.concat([some for some in skipped if len(some)] or skipped)
    order = ["date", "underlying", "expiry", "settlement", "days"]
    write_csv(rows.reindex(columns=skipped[0].columns).sort_values(order), snakemake.output.skipped)

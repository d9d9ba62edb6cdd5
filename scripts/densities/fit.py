import numpy as np

from optrisk.density.method import Method
from optrisk.density.store import fit_and_write
from optrisk.errors import InputError
from optrisk.io.storage import read_parquet, write_csv
from optrisk.market.dividends import expected_dividends
from optrisk.market.tables import quote_dates, stream_quotes
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given, dates = snakemake.input, quote_dates(snakemake.input.chains)
    share = np.array_split(np.arange(len(dates)), settings["shards"])[settings["shard"]]
    pieces = (q[q["fit"]] for q in stream_quotes(given.chains, dates=dates[share], rows=200_000))
    paid = read_parquet(given.dividends) if given.dividends else None
    outcome = fit_and_write(
        ((q, None if paid is None else expected_dividends(paid, q)) for q in pieces),
        [(Method(**settings["method"]), settings["options"])],
        snakemake.output.densities,
        with_metrics=True,
        filters=None,
        tail_level=settings["tail_level"],
        jobs=snakemake.threads,
    )
    reasons = outcome.skipped["reason"]
    if ":" in settings["method"]["name"] and outcome.metrics.empty and len(reasons) >= 10:
        raise InputError(f"{settings['method']['name']} fitted no chain: {reasons.mode()[0]}")
    write_csv(outcome.skipped, snakemake.output.skipped)

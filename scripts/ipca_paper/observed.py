from optrisk.io.storage import read_parquet, write_parquet
from optrisk.options.index_returns import index_closes
from optrisk.papers.ipca.panels.market_factors import market_factors
from optrisk.papers.ipca.panels.option_factors import option_factors
from optrisk.papers.ipca.specifications import OBSERVED_SERIES
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given = snakemake.input
    options = option_factors(read_parquet(given.sample), read_parquet(given.returns), **settings)
    market = market_factors(
        read_parquet(given.periods),
        index_closes(read_parquet(given.days), read_parquet(given.index_close, ["date", "close"])),
        {name: read_parquet(given[name]) for name in OBSERVED_SERIES if given[name]},
    )
    write_parquet(options.join(market).reset_index(), snakemake.output.observed)

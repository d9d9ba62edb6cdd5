from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.history import RETURN_COLUMNS, History
from optrisk.papers.density.panels.outcomes import forward_returns
from optrisk.workflow.job import job

with job(snakemake) as settings:
    history = History.from_prices(read_parquet(snakemake.input.prices, columns=RETURN_COLUMNS))
    write_parquet(forward_returns(history, **settings), snakemake.output.panel)

from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.crash import crash_panel
from optrisk.papers.density.panels.history import RETURN_COLUMNS, History
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given = snakemake.input
    history = History.from_prices(read_parquet(given.prices, columns=RETURN_COLUMNS))
    index_close = read_parquet(given.index_close) if given.index_close else None
    write_parquet(crash_panel(history, index_close, **settings), snakemake.output.panel)

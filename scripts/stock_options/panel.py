from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.stock_options.panels.characteristics import option_panel
from optrisk.workflow.job import job
from optrisk.workflow.own_characteristics import read_characteristics

with job(snakemake) as settings:
    given, date_order = snakemake.input, settings.pop("date_order")
    returns, densities, prices = map(read_parquet, (given.returns, given.densities, given.prices))
    stocks = set(returns.get("underlying", []))
    own = read_characteristics(given.own[0], stocks, date_order) if given.own else None
    for name, frame in option_panel(returns, densities, prices, own, **settings)._asdict().items():
        write_parquet(frame, snakemake.output[name])

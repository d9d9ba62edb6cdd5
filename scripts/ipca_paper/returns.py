from optrisk.io.precision import to_seven_digits
from optrisk.io.storage import read_parquet, write_parquet
from optrisk.options.index_returns import GREEKS, index_closes, index_returns, read_index_quotes
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given, year, index = snakemake.input, int(snakemake.wildcards.year), settings.pop("index")
    of_index = [("underlying", "==", index)]
    returns = index_returns(
        read_index_quotes(given.quotes, index, year),
        year,
        closes=index_closes(
            read_parquet(given.prices, ["date", "close"], of_index),
            read_parquet(given.index_close, ["date", "close"]),
        ),
        settlements=read_parquet(given.settlements, ["expiry", "value"], of_index),
        **settings,
    )
    for name, frame in returns._asdict().items():
        write_parquet(to_seven_digits(frame, GREEKS), snakemake.output[name])

import pandas as pd

from optrisk.io.storage import write_parquet
from optrisk.workflow.job import job
from optrisk.workflow.stock_returns import stock_returns

with job(snakemake) as settings:
    given = snakemake.input
    tables = given.quotes, given.prices, given.dividends
    returns, remarks = stock_returns(*tables, **settings, jobs=snakemake.threads)
    write_parquet(returns, snakemake.output.returns)
    write_parquet(pd.DataFrame({"remark": remarks}, dtype="str"), snakemake.output.remarks)

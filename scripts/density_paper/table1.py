import pandas as pd

from optrisk.storage import read_parquet
from optrisk.studies.density_paper.panels.schedule import months
from optrisk.studies.density_paper.table1 import option_statistics, table1
from optrisk.workflow.exhibits import exhibit_job

with exhibit_job(snakemake) as (settings, save):
    month_ends = [("date", "in", list(months()))]
    options = pd.concat(
        option_statistics(read_parquet(year, filters=month_ends), settings["index"])
        for year in snakemake.input.chains
    )
    save(table1(options, read_parquet(snakemake.input.prices, filters=month_ends)))

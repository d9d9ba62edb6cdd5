import pandas as pd

from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.option_statistics import option_statistics
from optrisk.papers.density.panels.schedule import months
from optrisk.workflow.job import job

with job(snakemake) as settings:
    month_ends = [("date", "in", list(months()))]
    years = (read_parquet(year, filters=month_ends) for year in snakemake.input.chains)
    panel = pd.concat(option_statistics(quotes, **settings) for quotes in years)
    write_parquet(panel, snakemake.output.panel)

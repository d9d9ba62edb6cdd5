from optrisk.market.simulated.market import simulate_market, stock_tables
from optrisk.market.simulated.quoting import simulate_quotes
from optrisk.market.tables import write_table
from optrisk.workflow.job import job

with job(snakemake) as settings:
    market = simulate_market(int(snakemake.wildcards.year), **settings.pop("market"))
    for name, table in stock_tables(market).items():
        write_table(name, table, snakemake.output[name])
    write_table("quotes", simulate_quotes(market, **settings), snakemake.output.quotes)

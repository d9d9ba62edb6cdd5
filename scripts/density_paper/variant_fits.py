from optrisk.density.fit import fit_chains
from optrisk.density.method import Method
from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.density.panels.truth import FIT_COLUMNS, VARIANT_MONTHS
from optrisk.workflow.job import job

with job(snakemake) as settings:
    dates = read_parquet(snakemake.input.truth, ["date"])["date"].drop_duplicates()
    wanted = ("date", "in", dates[dates.dt.month.isin(VARIANT_MONTHS)].tolist())
    quotes = read_parquet(snakemake.input.chains, None, [wanted, ("fit", "==", True)])
    options = settings["options"] | {"tail_level": settings["tail_level"], "filters": None}
    fitted = fit_chains(quotes, Method(**settings["method"]), **options)
    write_parquet(fitted.metrics[FIT_COLUMNS], snakemake.output.fits)

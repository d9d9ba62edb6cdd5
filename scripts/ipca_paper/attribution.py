from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.ipca.panels.carr_wu import RETURN_COLUMNS, attribute
from optrisk.papers.ipca.panels.surface import POINT_COLUMNS
from optrisk.workflow.job import job

with job(snakemake) as settings:
    given, of_index = snakemake.input, [("underlying", "==", settings["index"])]
    years = (
        (
            read_parquet(file, RETURN_COLUMNS),
            read_parquet(given.surface[n : n + 1], POINT_COLUMNS, of_index),
        )
        for n, file in enumerate(given.returns)
    )
    write_parquet(attribute(read_parquet(given.sample), years), snakemake.output.attribution)

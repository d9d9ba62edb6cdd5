from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.ipca.models import fit_specification
from optrisk.workflow.job import job

with job(snakemake) as settings:
    characteristics = read_parquet(snakemake.input.characteristics)
    for position, name in enumerate(settings["specifications"]):
        fitted = fit_specification(name, characteristics, settings["max_factors"])
        for kind, frame in fitted._asdict().items():
            write_parquet(frame, snakemake.output[kind][position])

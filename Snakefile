"""The study, from quotes to report. Each exhibit is a target: `snakemake -j 2 results/table5.csv`."""

import os
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.basedir)
if (ROOT / "lib").is_dir():
    # Jobs must run the code that is hashed, even if another optrisk is installed.
    sys.path.insert(0, str(ROOT / "lib"))
    search = filter(None, [sys.path[0], os.getenv("PYTHONPATH")])
    os.environ.update(PYTHONPATH=os.pathsep.join(search))

if Path("config.yaml").exists():

    configfile: "config.yaml"


include: "rules/common.smk"
# The rest may come in any order.
include: "rules/simulated.smk"
include: "rules/wrds.smk"
include: "rules/files.smk"
include: "rules/series.smk"
include: "rules/densities.smk"
include: "rules/horizons.smk"
include: "rules/density_panels.smk"
include: "rules/ipca_panels.smk"
include: "rules/stock_options.smk"
include: "rules/exhibits.smk"
include: "rules/guards.smk"


rule all:
    default_target: True
    input:
        buildable_exhibits,
        verdicts=f"{RESULTS}/replication.csv",
        report=f"{RESULTS}/report.html",
        observed=[f"{RESULTS}/ipca/observed.parquet"] * bool(config["index"]),

"""The IPCA paper's exhibits. optrisk/studies/ipca_paper/catalogue.py says what each one reads."""

from optrisk.settings.ipca import PAPER_DRAWS, SIMULATED_DRAWS
from optrisk.studies.ipca_paper.catalogue import CATALOGUE, MODEL_FILES
from optrisk.studies.ipca_paper.specifications import NESTED, SPECIFICATIONS


include: "functions/ipca_paper.smk"


for name, exhibit in CATALOGUE.items():
    declare([f"ipca/{name}"], needs=["index", *exhibit.series])


rule ipca_exhibit:
    input:
        unpack(ipca_exhibit_inputs),
    output:
        draft=draft("ipca/{exhibit}"),
    log:
        f"{LOGS}/ipca/{{exhibit}}.log",
    wildcard_constraints:
        exhibit="|".join(CATALOGUE),
    conda:
        "../envs/analysis.yaml"
    threads: lambda wildcards: 4 if CATALOGUE[wildcards.exhibit].bootstraps else 1
    resources:
        mem_mb=growing(3000),
        runtime=growing(20),
    params:
        settings=ipca_exhibit_settings,
    script:
        "../scripts/ipca_paper/exhibit.py"

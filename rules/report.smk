"""Drafts -> each exhibit's files, the list of exhibits, and the report."""

from optrisk.workflow.drafts import built_exhibits, exhibit_files
from optrisk.workflow.provenance import commit


include: "functions/report.smk"


FIGURES = [name for name in EXHIBITS if "figure" in name]
TABLES = [name for name in EXHIBITS if name not in FIGURES]
UNSUPPLIED = {name: lacking(needs) for name, needs in EXHIBITS.items() if lacking(needs)}
DRAFTS = {name: draft(name) for name in EXHIBITS if name not in UNSUPPLIED}


rule publish_table:
    input:
        draft=draft_to_publish,
    output:
        files=multiext(f"{RESULTS}/{{name}}", ".csv", ".tex"),
    log:
        f"{LOGS}/publish/{{name}}.log",
    wildcard_constraints:
        name=one_of(TABLES),
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(200),
        runtime=growing(2),
    params:
        settings=tracked("report/publish.py"),
    script:
        "../scripts/report/publish.py"


use rule publish_table as publish_figure with:
    output:
        files=multiext(f"{RESULTS}/{{name}}", ".pdf", ".png", ".csv"),
    wildcard_constraints:
        name=one_of(FIGURES),


checkpoint inventory:
    input:
        drafts=list(DRAFTS.values()),
    output:
        inventory=f"{RESULTS}/exhibits.csv",
    log:
        f"{LOGS}/inventory.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        settings=tracked("report/inventory.py", names=list(DRAFTS), unsupplied=UNSUPPLIED),
    script:
        "../scripts/report/inventory.py"


rule report:
    input:
        reader_notes=quote_records("notes.txt", "quotes" in USERS_FILES),
        unusable=quote_records("dropped.csv", WRDS_OFFERS),
        downloads=[wrds_listings("quotes", year)[0] for year in YEARS if SOURCE == "wrds"],
        ipca_counts=[f"{IPCA_RESULTS}/samples/monthly.counts.csv"] * supplied("index"),
        inventory=f"{RESULTS}/exhibits.csv",
        drafts=list(DRAFTS.values()),
        counts=expand(rules.chains.output.counts, sample="", year=YEARS),
        fits=expand(f"{FITS}.parquet", sample="", year=YEARS, method=config["density"]["methods"]),
        skipped=expand(
            f"{FITS}.skipped.csv", sample="", year=YEARS, method=config["density"]["methods"]
        ),
    output:
        report=f"{RESULTS}/report.html",
    log:
        f"{LOGS}/report.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=growing(2000),
        runtime=growing(10),
    params:
        settings=tracked(
            "report/page.py",
            assets=[
                PACKAGE / "report/page.html.jinja",
                *PACKAGE.glob("report/published/**/*.csv"),
            ],
            names=list(DRAFTS),
            config=config,
            commit=commit(ROOT),
        ),
    script:
        "../scripts/report/page.py"

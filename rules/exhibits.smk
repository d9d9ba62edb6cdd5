"""Each paper's catalogue -> a draft of each exhibit -> its files, the verdict and the report."""

from typing import get_args

from optrisk.market.files.settings import SeriesName
from optrisk.papers.claims import settings_of
from optrisk.papers.catalogues import all_exhibits
from optrisk.papers.entry import ENDINGS, Supplied
from optrisk.papers.replicated import CLAIMS
from optrisk.workflow.drafts import built_exhibits
from optrisk.workflow.provenance import commit


include: "functions/exhibits.smk"


EXHIBITS = all_exhibits(config)
EXHIBIT_FILES = {name: [name + end for end in ENDINGS[e.kind]] for name, e in EXHIBITS.items()}
UNSUPPLIED = {name: why for name, e in EXHIBITS.items() if (why := SOURCES.lacking(e.needs))}
DRAFTS = {name: f"{RESULTS}/drafts/{name}.zip" for name in EXHIBITS if name not in UNSUPPLIED}
JUDGED = [name for name in DRAFTS if any(name in claim.exhibits for claim in CLAIMS.values())]
PRINTED = sorted(PACKAGE.glob("report/published/**/*.csv"))
SERIES_NAMES = get_args(SeriesName)
ALL_FITS = [file for method in COMPARED for file in fits_of(method.folder)]


rule exhibit:
    input:
        unpack(exhibit_inputs),
    output:
        draft=f"{RESULTS}/drafts/{{name}}.zip",
    log:
        f"{LOGS}/{{name}}.log",
    wildcard_constraints:
        name=one_of(EXHIBITS),
    conda:
        "../envs/analysis.yaml"
    threads: lambda wildcards: EXHIBITS[wildcards.name].threads
    resources:
        **limits(megabytes=3000, minutes=20),
    params:
        settings=exhibit_settings,
    script:
        "../scripts/report/exhibit.py"


rule publish_table:
    input:
        draft=draft_to_publish,
    output:
        files=multiext(f"{RESULTS}/{{name}}", *ENDINGS["table"]),
    log:
        f"{LOGS}/publish/{{name}}.log",
    wildcard_constraints:
        name=one_of(name for name in EXHIBITS if EXHIBITS[name].kind == "table"),
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=200, minutes=2),
    params:
        settings=tracked("report/publish.py"),
    script:
        "../scripts/report/publish.py"


use rule publish_table as publish_figure with:
    output:
        files=multiext(f"{RESULTS}/{{name}}", *ENDINGS["figure"]),
    wildcard_constraints:
        name=one_of(name for name in EXHIBITS if EXHIBITS[name].kind == "figure"),


checkpoint inventory:
    input:
        drafts=list(DRAFTS.values()),
        fits=ALL_FITS,
    output:
        inventory=f"{RESULTS}/exhibits.csv",
    log:
        f"{LOGS}/inventory.log",
    localrule: True
    conda:
        "../envs/core.yaml"
    resources:
        **limits(megabytes=500, minutes=5),
    params:
        settings=tracked(
            "report/inventory.py",
            names=list(DRAFTS),
            unsupplied=UNSUPPLIED,
            withdrawn=EXHIBIT_FILES,
        ),
    script:
        "../scripts/report/inventory.py"


rule replication:
    input:
        drafts=[DRAFTS[name] for name in JUDGED],
    output:
        verdicts=f"{RESULTS}/replication.csv",
    log:
        f"{LOGS}/replication.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        **limits(megabytes=500, minutes=5),
    params:
        settings=tracked(
            "report/replication.py",
            files=PRINTED,
            names=JUDGED,
            unsupplied=UNSUPPLIED,
            config=settings_of(CLAIMS, config),
        ),
    script:
        "../scripts/report/replication.py"


rule report:
    input:
        verdicts=rules.replication.output.verdicts,
        reader_notes=of_each_year("quotes/{year}.notes.txt", "quotes" in SOURCES.users_files),
        unusable=of_each_year("quotes/{year}.dropped.csv", SOURCES.from_wrds),
        downloads=of_each_year("listings/quotes/{year}.json", SOURCE == "wrds"),
        ipca_counts=[f"{RESULTS}/ipca/samples/monthly.counts.csv"] * bool(config["index"]),
        inventory=f"{RESULTS}/exhibits.csv",
        drafts=list(DRAFTS.values()),
        counts=each_year("chains/{year}.filters.csv"),
        fits=ALL_FITS,
        skipped=[
            file for method in COMPARED for file in fits_of(method.folder, ending="skipped.csv")
        ],
    output:
        report=f"{RESULTS}/report.html",
    log:
        f"{LOGS}/report.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    resources:
        **limits(megabytes=2000, minutes=10),
    params:
        settings=tracked(
            "report/page.py",
            files=[*sorted(PACKAGE.glob("report/page.*")), *PRINTED],
            names=list(DRAFTS),
            places={name: (e.part, e.kind, e.title) for name, e in EXHIBITS.items()},
            config=config,
            commit=commit(ROOT),
        ),
    script:
        "../scripts/report/page.py"

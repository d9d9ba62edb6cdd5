"""WRDS -> the market's tables, from downloads (source: wrds) or web exports (files.wrds_exports).

Both end in listings of raw tables, from which the same rules convert.
"""

import uuid

from optrisk.market.wrds import catalogue as wrds_catalogue
from optrisk.market.wrds.survey import ExportSurvey


include: "functions/wrds.smk"


WRDS = config["wrds"]
WRDS_LISTINGS = f"{DATA}/listings"
WRDS_SECURITIES = f"{DATA}/securities.parquet"


if SOURCE == "wrds":
    workflow.register_resource("wrds_connections", 1)

    rule wrds_download:
        input:
            securities=WRDS_SECURITIES,
        output:
            listing=f"{WRDS_LISTINGS}/{{table}}/{{year}}.json",
        log:
            f"{LOGS}/wrds/download/{{table}}/{{year}}.log",
        wildcard_constraints:
            table="|".join(wrds_catalogue.TABLES),
        retries: 0
        # On the submitting machine, WRDS sees one address and Duo asks once.
        localrule: True
        conda:
            "../envs/wrds.yaml"
        resources:
            **limits(megabytes=1000, minutes=720),
            wrds_connections=1,
        params:
            settings=download_settings,
            access=wrds_access,
        script:
            "../scripts/wrds/download.py"

    use rule wrds_download as wrds_download_once with:
        input:
            securities=[],
        output:
            listing=f"{WRDS_LISTINGS}/{{table}}.json",
        log:
            f"{LOGS}/wrds/download/{{table}}.log",
        wildcard_constraints:
            table="|".join(["securities", *wrds_catalogue.SERIES]),


if SOURCES.exports:

    rule wrds_export:
        input:
            file=lambda wildcards: SOURCES.exports[wildcards.key],
        output:
            parts=directory(f"{DATA}/exports/{{key}}"),
            listing=f"{WRDS_LISTINGS}/{{key}}.json",
        log:
            f"{LOGS}/wrds/exports/{{key}}.log",
        wildcard_constraints:
            key=r"[\w-]+",
        conda:
            "../envs/core.yaml"
        threads: 2
        resources:
            **limits(megabytes=3000, minutes=120),
        params:
            settings=export_parameter,
        script:
            "../scripts/wrds/export.py"


if SOURCES.from_wrds:
    WRDS_TABLES = [name for name in wrds_catalogue.TABLES[1:] if name in SOURCES.from_wrds]
    WRDS_SERIES = [name for name in wrds_catalogue.SERIES if name in SOURCES.from_wrds]

    rule wrds_securities:
        input:
            listings=wrds_listings("securities"),
        output:
            securities=WRDS_SECURITIES,
        log:
            f"{LOGS}/wrds/securities.log",
        localrule: True
        conda:
            "../envs/core.yaml"
        resources:
            **limits(megabytes=1000, minutes=5),
        params:
            settings=securities_settings(),
        script:
            "../scripts/wrds/securities.py"

    rule wrds_quotes:
        input:
            listings=lambda wildcards: wrds_listings("quotes", wildcards.year),
            securities=lambda wildcards: wrds_names("quotes", wildcards.year),
        output:
            table=f"{DATA}/quotes/{{year}}.parquet",
            dropped=f"{DATA}/quotes/{{year}}.dropped.csv",
        log:
            f"{LOGS}/wrds/quotes/{{year}}.log",
        conda:
            "../envs/core.yaml"
        threads: 2
        resources:
            **limits(megabytes=4000, minutes=60),
        params:
            settings=tracked("wrds/option_prices.py"),
        script:
            "../scripts/wrds/option_prices.py"

    rule wrds_table:
        input:
            listings=lambda wildcards: wrds_listings(wildcards.table, wildcards.year),
            securities=lambda wildcards: wrds_names(wildcards.table, wildcards.year),
        output:
            table=f"{DATA}/{{table}}/{{year}}.parquet",
            dropped=f"{DATA}/{{table}}/{{year}}.dropped.csv",
        log:
            f"{LOGS}/wrds/{{table}}/{{year}}.log",
        wildcard_constraints:
            table=one_of(WRDS_TABLES),
        conda:
            "../envs/core.yaml"
        resources:
            **limits(megabytes=2000, minutes=10),
        params:
            settings=tracked("wrds/table.py"),
        script:
            "../scripts/wrds/table.py"

    use rule wrds_table as wrds_series with:
        input:
            listings=lambda wildcards: wrds_listings(wildcards.table),
            securities=lambda wildcards: wrds_names(wildcards.table),
        output:
            table=f"{DATA}/series/{{table}}.parquet",
            dropped=f"{DATA}/series/{{table}}.dropped.csv",
        log:
            f"{LOGS}/wrds/{{table}}.log",
        wildcard_constraints:
            table=one_of(WRDS_SERIES),
        localrule: True
        params:
            settings=tracked("wrds/table.py", years=YEARS),

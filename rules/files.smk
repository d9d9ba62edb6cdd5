"""The user's files -> yearly parts, parsed once -> the market's yearly tables."""

from optrisk.market.files.survey import survey


include: "functions/files.smk"


FILES = config["files"]
GIVEN = ["underlying", "date", "expiry", "type", "style", "spot", "rate", "dividend_yield", "time"]
GIVEN += ["premium_in", "encoding"]
PARSED = f"{DATA}/parsed"


USERS_FILES = SOURCES.users_files
USERS_TABLES = "|".join(name for name in USERS_FILES if name != "quotes")


rule parse_file:
    input:
        file=lambda wildcards: USERS_FILES[wildcards.table][wildcards.key],
    output:
        parts=directory(f"{PARSED}/{{table}}/{{key}}"),
    log:
        f"{LOGS}/files/{{table}}/{{key}}.log",
    wildcard_constraints:
        table=one_of(USERS_FILES),
        key=r"[\w-]+",
    conda:
        "../envs/core.yaml"
    threads: 2
    resources:
        **limits(megabytes=3000, minutes=60),
    params:
        settings=parse_parameter,
    script:
        "../scripts/files/parse.py"


if "quotes" in USERS_FILES:

    # `update` keeps the earlier table if the new input is refused.
    rule quotes_from_files:
        input:
            unpack(quotes_inputs),
        output:
            quotes=update(f"{DATA}/quotes/{{year}}.parquet"),
            skipped=update(f"{DATA}/quotes/{{year}}.skipped.csv"),
            notes=update(f"{DATA}/quotes/{{year}}.notes.txt"),
        log:
            f"{LOGS}/files/quotes/{{year}}.log",
        conda:
            "../envs/core.yaml"
        resources:
            **limits(megabytes=3000, minutes=60),
        params:
            settings=tracked("files/quote_year.py", spot=FILES["spot"], futures=FILES["futures"]),
        script:
            "../scripts/files/quote_year.py"


if USERS_TABLES:

    rule table_from_files:
        input:
            unpack(table_inputs),
        output:
            table=update(f"{DATA}/{{table}}/{{year}}.parquet"),
        log:
            f"{LOGS}/files/{{table}}/{{year}}.log",
        wildcard_constraints:
            table=USERS_TABLES,
        conda:
            "../envs/core.yaml"
        resources:
            **limits(megabytes=3000, minutes=15),
        params:
            settings=tracked("files/table.py"),
        script:
            "../scripts/files/table.py"

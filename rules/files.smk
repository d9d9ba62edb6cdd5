"""The user's files -> yearly parts, parsed once -> the market's yearly tables."""

from optrisk.market.files.survey import survey


include: "functions/files.smk"


FILES = config["files"]
GIVEN = ["underlying", "date", "expiry", "type", "style", "spot", "rate", "dividend_yield"]
PARSED = f"{DATA}/parsed"


USERS_FILES = SOURCES.users_files
USERS_TABLES = "|".join(name for name in USERS_FILES if name != "quotes")

if "quotes" in USERS_FILES:

    rule parse_quotes_file:
        input:
            file=lambda wildcards: USERS_FILES["quotes"][wildcards.key],
        output:
            parts=directory(f"{PARSED}/quotes/{{key}}"),
        log:
            f"{LOGS}/files/quotes/{{key}}.log",
        wildcard_constraints:
            key=r"[\w-]+",
        conda:
            "../envs/core.yaml"
        threads: 2
        resources:
            mem_mb=growing(3000),
            runtime=growing(60),
        params:
            settings=lambda wildcards: with_size(
                parse_settings("quotes"), USERS_FILES["quotes"][wildcards.key]
            ),
        script:
            "../scripts/files/parse_quotes.py"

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
            mem_mb=growing(3000),
            runtime=growing(60),
        params:
            settings=tracked("files/quote_year.py"),
        script:
            "../scripts/files/quote_year.py"


if USERS_TABLES:

    rule parse_table_file:
        input:
            file=lambda wildcards: USERS_FILES[wildcards.table][wildcards.key],
        output:
            parts=directory(f"{PARSED}/{{table}}/{{key}}"),
        log:
            f"{LOGS}/files/{{table}}/{{key}}.log",
        wildcard_constraints:
            table=USERS_TABLES,
            key=r"[\w-]+",
        conda:
            "../envs/core.yaml"
        resources:
            mem_mb=growing(2000),
            runtime=growing(30),
        params:
            settings=lambda wildcards: with_size(
                parse_settings(wildcards.table), USERS_FILES[wildcards.table][wildcards.key]
            ),
        script:
            "../scripts/files/parse_table.py"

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
            mem_mb=growing(3000),
            runtime=growing(15),
        params:
            settings=tracked("files/table.py"),
        script:
            "../scripts/files/table.py"

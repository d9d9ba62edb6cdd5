# The user's files -> yearly parts, parsed once -> the market's yearly tables.

from optrisk.market.files.catalogue import Catalogue
from optrisk.market.locations import named_files

FILES = config["files"]
STOCK_TABLES = ["prices", "dividends", "members", "sectors", "earnings", "surface", "settlements"]
GIVEN = ["underlying", "date", "expiry", "type", "style", "spot", "rate", "dividend_yield"]
PARSED = f"{DATA}/parsed"


def users_files():
    """For each table, its files by key. With WRDS exports, the quotes come from those."""
    if not FILES["quotes"] and not FILES["wrds_exports"]:
        refuse("source is files, so set files.quotes or files.wrds_exports (see docs/data.md).")
    tables = STOCK_TABLES if FILES["wrds_exports"] else ["quotes", *STOCK_TABLES]
    try:
        return {name: named_files(f"files.{name}", FILES[name]) for name in tables if FILES[name]}
    except InputError as error:
        refuse(error)


def tracked_with_size(script, file, **settings):
    """The size shows a file that was replaced by an older one, which its time would not."""
    size = Path(file).stat().st_size
    return {**tracked(script, **settings), "bytes": size}


def one_of(names):
    return "|".join(names) or "(?!)"


def catalogue_of(table):
    """The checkpoint's list of parts, by which a year depends only on files with rows for it."""
    return checkpoints.catalogue_files.get(table=table).output.catalogue


def quotes_inputs(wildcards):
    """A year's parts, and other tables only where the quotes lack what those supply."""
    year, listing = int(wildcards.year), catalogue_of("quotes")
    catalogue = Catalogue(listing)
    parts = catalogue.files(year)
    return {
        "parts": parts,
        "catalogue": [] if parts else [listing],
        "prices": market("prices", [0], True)(wildcards) if catalogue.lacks(year, "spot") else [],
        "bills": series("bills", True)(wildcards) if catalogue.lacks(year, "rate") else [],
    }


def table_parts(wildcards):
    # A return needs the previous close, and a split factor all earlier splits.
    catalogue = Catalogue(catalogue_of(wildcards.table))
    return catalogue.files(int(wildcards.year), with_earlier=wildcards.table == "prices")


def dividends_for_returns(wildcards):
    return market("dividends", [0], True)(wildcards) if wildcards.table == "prices" else []


USERS_FILES = users_files() if SOURCE == "files" else {}
offer(*USERS_FILES)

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
            settings=lambda wildcards: tracked_with_size(
                "files/parse_quotes.py",
                USERS_FILES["quotes"][wildcards.key],
                **{name: FILES[name] for name in [*GIVEN, "columns", "date_order"]},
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
            settings=tracked("files/quotes.py"),
        script:
            "../scripts/files/quotes.py"


if USERS_FILES:

    rule parse_table_file:
        input:
            file=lambda wildcards: USERS_FILES[wildcards.table][wildcards.key],
        output:
            parts=directory(f"{PARSED}/{{table}}/{{key}}"),
        log:
            f"{LOGS}/files/{{table}}/{{key}}.log",
        wildcard_constraints:
            table=one_of(name for name in USERS_FILES if name != "quotes"),
            key=r"[\w-]+",
        conda:
            "../envs/core.yaml"
        resources:
            mem_mb=growing(2000),
            runtime=growing(30),
        params:
            settings=lambda wildcards: tracked_with_size(
                "files/parse_table.py",
                USERS_FILES[wildcards.table][wildcards.key],
                columns=FILES["table_columns"].get(wildcards.table, {}),
                date_order=FILES["date_order"],
            ),
        script:
            "../scripts/files/parse_table.py"

    checkpoint catalogue_files:
        input:
            parts=lambda wildcards: [
                f"{PARSED}/{wildcards.table}/{key}" for key in USERS_FILES[wildcards.table]
            ],
        output:
            catalogue=f"{PARSED}/{{table}}.json",
        log:
            f"{LOGS}/files/{{table}}.log",
        wildcard_constraints:
            table="|".join(USERS_FILES),
        localrule: True
        conda:
            "../envs/core.yaml"
        params:
            settings=tracked("files/catalogue.py"),
        script:
            "../scripts/files/catalogue.py"

    rule table_from_files:
        input:
            parts=table_parts,
            dividends=dividends_for_returns,
        output:
            table=update(f"{DATA}/{{table}}/{{year}}.parquet"),
        log:
            f"{LOGS}/files/{{table}}/{{year}}.log",
        wildcard_constraints:
            table=one_of(name for name in USERS_FILES if name != "quotes"),
        conda:
            "../envs/core.yaml"
        resources:
            mem_mb=growing(3000),
            runtime=growing(15),
        params:
            settings=tracked("files/table.py"),
        script:
            "../scripts/files/table.py"

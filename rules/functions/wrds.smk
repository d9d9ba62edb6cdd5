# Inputs and settings for the rules of ../wrds.smk.

from functools import cache

from optrisk.market.files.survey import stamp_of


def download_settings(wildcards):
    """No code hash, and only the settings that say which rows are meant."""
    names = wrds_catalogue.NEEDS[wildcards.table]
    if wildcards.table == "securities" and WRDS["stocks"] == "sp500":
        names = [*names, *wrds_catalogue.MEMBERSHIP]
    schemas = [wrds_catalogue.RAW[name].schema for name in names]
    settings = {
        "names": names,
        "years": [int(wildcards.year)] if "year" in wildcards.keys() else [],
        "schemas": {schema: WRDS["schemas"][schema] for schema in schemas},
        "members_table": WRDS["members_table"] if "dsp500list" in names else None,
    }
    if wildcards.table in wrds_catalogue.SERIES:
        settings["years"] = YEARS
    return {"settings": settings}


def wrds_access(wildcards, input):
    """Taking `input` hides this from Snakemake's records, so that a new host reruns nothing."""
    return {
        "folder": f"{DATA}/downloads",
        "server": {key: WRDS[key] for key in ("host", "port", "database", "user", "sslmode")},
        "run": os.environ.setdefault("OPTRISK_RUN", uuid.uuid4().hex),
    }


def export_settings():
    return tracked("wrds/export.py", date_order=config["files"]["date_order"])


def export_parameter(wildcards):
    return export_settings() | stamp_of(SOURCES.exports[wildcards.key], {})


def securities_settings():
    stocks = "all" if SOURCES.exports else WRDS["stocks"]
    return tracked("wrds/securities.py", index=config["index"], stocks=stocks)


@cache
def export_survey():
    try:
        naming = securities_settings() | {
            "survey": source_hash([PACKAGE / "market/wrds/survey.py"])
        }
        return ExportSurvey(SOURCES.exports, f"{DATA}/surveys", export_settings(), naming)
    except (InputError, OSError) as error:
        refuse(error)


def wrds_names(table, year=None):
    """Any new export rewrites the list of securities, so a year reads a file of just its own.

    `ancient` would not do: Snakemake then overlooks every other reason to run the job.
    """
    if not SOURCES.exports:
        return WRDS_SECURITIES
    return export_survey().securities(table, int(year)) if year else []


def wrds_listings(table, year=None):
    """The listings that a conversion reads."""
    if year is not None and int(year) not in YEARS:
        refuse(f"{year} is outside the setting years: {config['years']}.")
    if SOURCES.exports and year:
        return [f"{WRDS_LISTINGS}/{key}.json" for key in export_survey().exports(table, int(year))]
    if SOURCES.exports:
        files = SOURCES.exports_read.get(table, SOURCES.exports.values())
        return [
            f"{WRDS_LISTINGS}/{key}.json" for key, file in SOURCES.exports.items() if file in files
        ]
    return [f"{WRDS_LISTINGS}/{table}/{year}.json" if year else f"{WRDS_LISTINGS}/{table}.json"]

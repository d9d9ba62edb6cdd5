# Inputs and settings for the rules of ../wrds.smk.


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


def wrds_listings(table, year=None):
    """The listings that a conversion reads."""
    if year is not None and int(year) not in YEARS:
        refuse(f"{year} is outside the setting years: {config['years']}.")
    if SOURCES.exports:
        files = SOURCES.exports_read.get(table, SOURCES.exports.values())
        return [
            f"{WRDS_LISTINGS}/{key}.json" for key, file in SOURCES.exports.items() if file in files
        ]
    return [f"{WRDS_LISTINGS}/{table}/{year}.json" if year else f"{WRDS_LISTINGS}/{table}.json"]

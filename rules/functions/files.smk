# Inputs and settings for the rules of ../files.smk.

from functools import cache


def parse_settings(table):
    if table == "quotes":
        own = {name: FILES[name] for name in [*GIVEN, "columns"]}
    else:
        own = {"columns": FILES["table_columns"].get(table, {})}
    return tracked("files/parse.py", **own, date_order=FILES["date_order"])


def parse_parameter(wildcards):
    """Snakemake alone would not notice a file that was replaced by an older one."""
    file = USERS_FILES[wildcards.table][wildcards.key]
    return parse_settings(wildcards.table) | stamp_of(file, {})


@cache
def surveys(table):
    """What each of the table's files holds, by the folder of its parts."""
    found = {}
    for key, file in USERS_FILES[table].items():
        folder = f"{PARSED}/{table}/{key}"
        try:
            found[folder] = survey(table, file, parse_settings(table), f"{folder}.json")
        except (InputError, OSError) as error:
            refuse(error)
    return found


def quotes_inputs(wildcards):
    """The files with quotes of the year; other tables only if those lack what these supply."""
    year = int(wildcards.year)
    covered = [year for held in surveys("quotes").values() for year in held.years] or [year]
    if not min(covered) <= year <= max(covered):
        within = [min(covered), max(covered)]
        refuse(f"files.quotes has nothing for {year}. Set years within {within}.")
    needed = {
        folder: held for folder, held in surveys("quotes").items() if held.touches(year, year)
    }
    lacks = {name for held in needed.values() for name in held.lacks}
    return {
        "parsed": list(needed),
        "prices": market("prices", [0], optional=True)(wildcards) if "spot" in lacks else [],
        "bills": series("bills", optional=True)(wildcards) if "rate" in lacks else [],
    }


def table_inputs(wildcards):
    """A return needs the previous close and any dividend, and a split factor all earlier splits."""
    year, is_prices = int(wildcards.year), wildcards.table == "prices"
    first = 0 if is_prices else year
    found = surveys(wildcards.table)
    return {
        "parsed": [folder for folder, held in found.items() if held.touches(first, year)],
        "dividends": market("dividends", [0], optional=True)(wildcards) if is_prices else [],
    }

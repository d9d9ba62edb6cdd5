# The checked configuration, and what every stage's rules share.

from optrisk.density.registry import METHODS
from optrisk.errors import InputError
from optrisk.settings.study import checked_settings
from optrisk.source_hash import PACKAGE, dependencies, module_files, source_hash
from optrisk.workflow.folder import check_source, claim


def refuse(message):
    """Stop before any job starts. An exception would bury the message under a traceback."""
    print(f"Error: {message}", file=sys.stderr, flush=True)
    os._exit(1)


try:
    config.update(checked_settings(config))
    check_source(config["results"], config["source"])
except InputError as error:
    refuse(error)

SOURCE = config["source"]
DATA = f"{config['data']}/{SOURCE}"
RESULTS = config["results"]
LOGS = f"{RESULTS}/logs"
YEARS = list(range(config["years"][0], config["years"][1] + 1))
DENSITY_METHODS = [name for name in config["density"]["methods"] if METHODS[name].has_density]

SUPPLIED = {"index"} if config["index"] else set()
EXHIBITS = {}  # What each needs of the source, by name.


wildcard_constraints:
    year=r"\d{4}",
    method="|".join(METHODS),


onstart:
    claim(RESULTS, SOURCE)


def tracked(script, modules=(), assets=(), **settings):
    """A rule's one parameter: its settings, and a hash of scripts/`script` and all it imports.

    `modules` names any that the script imports by name, and `assets` any files of the package
    that it reads. If a setting depends on a wildcard, write `lambda wildcards: tracked(...)`;
    Snakemake ignores changes in other kinds of function.
    """
    files = [ROOT / "scripts" / script, *(file for name in modules for file in module_files(name))]
    parameter = {"code": source_hash([*files, *assets]), "settings": settings}
    if module_files("optrisk.workflow.exhibits")[-1] in dependencies(files):
        parameter["labels"] = {"source": SOURCE, "as_published": config["as_published"]}
    return parameter


def growing(amount):
    """Megabytes or minutes for a job, doubled on each retry."""
    return lambda wildcards, attempt: amount * 2 ** (attempt - 1)


def one_of(names):
    """A wildcard's pattern; with no names it matches nothing."""
    return "|".join(names) or "(?!)"


def offer(*names):
    """Record that the source supplies these tables or series."""
    SUPPLIED.update(names)


def supplied(name):
    return name in SUPPLIED


def lacking(needs):
    """Why the source cannot meet `needs`; empty if it can."""
    missing = [name for name in needs if not supplied(name)]
    if not missing:
        return ""
    return (
        f"Needs {', '.join(missing)}, which source '{SOURCE}' does not supply with this "
        "configuration (see docs/data.md)."
    )


def _if_supplied(name, optional, paths):
    def files(wildcards):
        if supplied(name):
            return paths(wildcards)
        if optional:
            return []
        refuse(lacking([name]))

    return files


def years_around(wildcards, offsets):
    """The job's year plus each offset, as far as the study reaches."""
    year = int(wildcards.year)
    if year not in YEARS:
        refuse(f"{year} is outside the setting years: {config['years']}.")
    return [year + offset for offset in offsets if year + offset in YEARS]


def market(table, offsets=None, optional=False):
    """An input: a market table's files for all years, or for the job's {year} plus `offsets`.

    If the source lacks the table, the target fails before any work, or gets no files if
    `optional`. Scripts always receive a list.
    """

    def paths(wildcards):
        years = YEARS if offsets is None else years_around(wildcards, offsets)
        return [f"{DATA}/{table}/{year}.parquet" for year in years]

    return _if_supplied(table, optional, paths)


def series(name, optional=False):
    """An input, like `market`: a list that holds the file of one public series."""
    return _if_supplied(name, optional, lambda wildcards: [f"{DATA}/series/{name}.parquet"])


def declare(names, needs=()):
    """List exhibits, such as "table5" or "ipca/figure2", with what they need of the source.

    `needs` holds tables, series, "index" and "truth". A name that contains "figure" is a figure.
    """
    EXHIBITS.update(dict.fromkeys(names, list(needs)))


def draft(name):
    """An exhibit rule's output: the exhibit's files, or what it lacks. `name` may hold wildcards."""
    return f"{RESULTS}/drafts/{name}.zip"

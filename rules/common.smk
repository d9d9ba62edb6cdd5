# The checked configuration, and all that the other rule files share. Those need only this one.

import re

from optrisk.density.registry import METHODS, VARIANTS, method_named
from optrisk.errors import InputError
from optrisk.io.source_hash import PACKAGE, module_files, source_hash
from optrisk.workflow.folder import check_source
from optrisk.workflow.schema import checked_settings
from optrisk.workflow.sources import Sources


def refuse(message):
    """Stop before any job starts. An exception would bury the message under a traceback."""
    print(f"Error: {message}", file=sys.stderr, flush=True)
    os._exit(1)


try:
    config.update(checked_settings(config))
    check_source(config["results"], config["source"])
    SOURCES = Sources(config)
    COMPARED = [method_named(name, config["as_published"]) for name in config["density"]["methods"]]
    USERS_FOLDERS = {each.name: each.users_code()[1] for each in COMPARED if each.is_users}
except InputError as error:
    refuse(error)

SOURCE = config["source"]
DATA = f"{config['data']}/{SOURCE}"
RESULTS = config["results"]
LOGS = f"{RESULTS}/logs"
YEARS = list(range(config["years"][0], config["years"][1] + 1))
OURS = {name: method_named(name, config["as_published"]) for name in [*METHODS, *VARIANTS]}
FITTABLE = OURS | {method.folder: method for method in COMPARED}
SHARDS = config["density"]["shards"]
FUTURES = SOURCE == "files" and config["files"]["futures"]


wildcard_constraints:
    year=r"\d{4}",
    method="|".join(map(re.escape, FITTABLE)),
    sample="|earnings/",
    shard=r"\d+",


def tracked(script, modules=(), files=(), folder=None, **settings):
    """A rule's one parameter: its settings, and a hash of scripts/`script` and all it imports.

    `modules` names any that the script imports by name, `files` any others on which it depends,
    and `folder` one from which those import. If a setting depends on a wildcard, write
    `lambda wildcards: tracked(...)`; Snakemake ignores changes in other kinds of function.
    """
    named = [file for name in modules for file in module_files(name, folder)]
    code = source_hash([ROOT / "scripts" / script, *named, *files], folder)
    return {"code": code, "settings": settings}


def tracked_call(script, function, arguments, keys={}, **settings):
    """`tracked`, for a script that calls "module:function" through `call_on_inputs`."""
    modules = [function.partition(":")[0]]
    return tracked(script, modules, function=function, keys=keys, arguments=arguments, **settings)


def tracked_fit(script, method, **settings):
    """`tracked`, with one density method's entry, options and code."""
    folder = USERS_FOLDERS.get(method.name)
    modules = [method.module, method.settings.partition(":")[0], method.name.partition(":")[0]]
    options = config[method.family] if method.settings else {}
    entry = method.without_looks()
    return tracked(script, modules, folder=folder, method=entry, options=options, **settings)


def tracked_shard(script, wildcards, **settings):
    """`tracked_fit`, for a script that fits one {shard} of a year's quotes by its {method}."""
    settings |= {"shard": int(wildcards.get("shard", 0)), "shards": SHARDS, "futures": FUTURES}
    tail_level = config["density"]["tail_level"]
    return tracked_fit(script, FITTABLE[wildcards.method], tail_level=tail_level, **settings)


def limits(megabytes, minutes):
    """A job's memory and run time, doubled on each retry."""
    return {
        "mem_mb": lambda wildcards, attempt: megabytes * 2 ** (attempt - 1),
        "runtime": lambda wildcards, attempt: minutes * 2 ** (attempt - 1),
    }


def one_of(names):
    """A wildcard's pattern; with no names it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


def _if_supplied(name, optional, paths):
    def files(wildcards):
        if name in SOURCES.supplied:
            return paths(wildcards)
        if optional:
            return []
        refuse(SOURCES.lacking([name]))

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


def each_year(pattern):
    """The results of every year, from a pattern such as "chains/{year}.parquet"."""
    return [f"{RESULTS}/{pattern.replace('{year}', str(year))}" for year in YEARS]


def fits_of(folder, sample="", ending="parquet"):
    return each_year(f"{sample}rnd/{folder}/{{year}}.{ending}")

# The checks of ../guards.smk.

from contextlib import contextmanager


@contextmanager
def refusing():
    try:
        yield
    except (OptriskError, OSError) as error:
        refuse(error)


def protect_outputs(files):
    given = [file for table in SOURCES.users_files.values() for file in table.values()]
    given += [*SOURCES.exports.values(), *SOURCES.series_files.values()]
    downloads = f"{config['data']}/downloads/"
    with refusing():
        protect_study(files, RESULTS, [file for file in given if not file.startswith(downloads)])


def files_at_risk(jobs):
    """Snakemake deletes a job's outputs and log before it starts the job."""
    for job in jobs:
        yield from (*job.output, *job.log)
        if job.rule.name == "inventory":  # Which exhibits are published is known only after it.
            yield from (f"{RESULTS}/{file}" for name in DRAFTS for file in EXHIBIT_FILES[name])


def refuse_empty(targets):
    """An empty panel is no failure on the way to an exhibit, which then says what it lacks."""
    for target in map(Path, targets):
        if target.suffix == ".parquet" and target.is_relative_to(RESULTS) and target.exists():
            from optrisk.workflow.emptiness import require_rows  # It loads pandas.

            with refusing():
                require_rows(target, Path(RESULTS), YEARS, config["index"])

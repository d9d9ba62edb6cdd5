# Inputs and settings for the rules of ../exhibits.smk.


def input_files(source):
    """The files of one input of a catalogue's entry."""
    if isinstance(source, Supplied):
        files = series if source.name in SERIES_NAMES else market
        return files(source.name, optional=source.optional)(None)
    names = (
        source.values()
        if isinstance(source, dict)
        else [source] if isinstance(source, str) else source
    )
    return [f"{RESULTS}/{name}.parquet" for name in names]


def exhibit_inputs(wildcards):
    return {name: input_files(source) for name, source in EXHIBITS[wildcards.name].inputs.items()}


def exhibit_settings(wildcards):
    exhibit = EXHIBITS[wildcards.name]
    return tracked(
        "report/exhibit.py",
        modules=[exhibit.function.partition(":")[0]],
        function=exhibit.function,
        keys={
            name: list(files) for name, files in exhibit.inputs.items() if isinstance(files, dict)
        },
        arguments=exhibit.settings,
        takes_jobs=exhibit.threads > 1,
        title=exhibit.title,
        source=SOURCE,
        as_published=config["as_published"],
    )


def draft_to_publish(wildcards):
    if wildcards.name in UNSUPPLIED:
        refuse(f"{wildcards.name}: {UNSUPPLIED[wildcards.name]}")
    return DRAFTS[wildcards.name]


def buildable_exhibits(wildcards):
    names = built_exhibits(checkpoints.inventory.get().output.inventory)
    return [f"{RESULTS}/{file}" for name in names for file in EXHIBIT_FILES[name]]


def of_each_year(pattern, applies):
    return [f"{DATA}/{pattern.format(year=year)}" for year in YEARS if applies]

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
    entry = EXHIBITS[wildcards.name]
    keys = {name: list(files) for name, files in entry.inputs.items() if isinstance(files, dict)}
    labels = {"title": entry.title, "source": SOURCE, "as_published": config["as_published"]}
    arguments = entry.settings | ({"jobs": None} if entry.threads > 1 else {})
    return tracked_call("report/exhibit.py", entry.function, arguments, keys, labels=labels)


def draft_to_publish(wildcards):
    if wildcards.name in UNSUPPLIED:
        refuse(f"{wildcards.name}: {UNSUPPLIED[wildcards.name]}")
    return DRAFTS[wildcards.name]


def buildable_exhibits(wildcards):
    names = built_exhibits(checkpoints.inventory.get().output.inventory)
    return [f"{RESULTS}/{file}" for name in names for file in EXHIBIT_FILES[name]]


def of_each_year(pattern, applies):
    return [f"{DATA}/{pattern.format(year=year)}" for year in YEARS if applies]

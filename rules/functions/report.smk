# Inputs and settings for the rules of ../report.smk.


def draft_to_publish(wildcards):
    if wildcards.name in UNSUPPLIED:
        refuse(f"{wildcards.name}: {UNSUPPLIED[wildcards.name]}")
    return DRAFTS[wildcards.name]


def buildable_exhibits(wildcards):
    names = built_exhibits(checkpoints.inventory.get().output.inventory)
    return [f"{RESULTS}/{file}" for name in names for file in exhibit_files(name)]


def quote_records(ending, applies):
    return [f"{DATA}/quotes/{year}.{ending}" for year in YEARS if applies]

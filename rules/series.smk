# Public series that the source does not supply itself: from the user's files, or downloaded.

SERIES_FILES, URLS = SOURCES.series_files, SOURCES.series_urls


if SERIES_FILES:

    rule read_series:
        input:
            file=lambda wildcards: SERIES_FILES[wildcards.series],
        output:
            series=update(f"{DATA}/series/{{series}}.parquet"),
        log:
            f"{LOGS}/series/{{series}}.log",
        wildcard_constraints:
            series="|".join(SERIES_FILES),
        localrule: True
        conda:
            "../envs/core.yaml"
        resources:
            **limits(megabytes=1000, minutes=5),
        params:
            settings=tracked("files/series.py", date_order=config["files"]["date_order"]),
        script:
            "../scripts/files/series.py"


if SERIES_FILES and URLS:

    # Local, since compute nodes are often offline, and outside the code hash.
    rule download_series:
        output:
            file=update(f"{config['data']}/downloads/{{series}}-{{address}}"),
        log:
            f"{LOGS}/downloads/{{series}}-{{address}}.log",
        wildcard_constraints:
            series="|".join(URLS),
            address="[0-9a-f]{10}",
        localrule: True
        conda:
            "../envs/core.yaml"
        params:
            settings=lambda wildcards: {"settings": {"url": URLS[wildcards.series]}},
        script:
            "../scripts/files/download.py"

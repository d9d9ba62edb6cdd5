from functools import partial
from pathlib import Path

from optrisk.workflow.drafts import write_inventory
from optrisk.workflow.emptiness import require_fits
from optrisk.workflow.job import job
from optrisk.workflow.unrecorded import recognises

with job(snakemake) as settings:
    require_fits(snakemake.input.fits)  # First, so that earlier exhibits are not withdrawn.
    inventory = Path(snakemake.output.inventory)
    write_inventory(
        inventory,
        dict(zip(settings["names"], snakemake.input.drafts, strict=True)),
        settings["unsupplied"],
        settings["withdrawn"],
        partial(recognises, results=inventory.parent),
    )

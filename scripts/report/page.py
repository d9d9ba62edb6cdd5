from optrisk.atomic import write_text
from optrisk.report.page import report_page
from optrisk.storage import read_csv, read_parquet
from optrisk.studies.sample_tables import filter_table, fit_table, ipca_table, unusable_table
from optrisk.workflow.drafts import read_draft, read_inventory
from optrisk.workflow.job import job
from optrisk.workflow.provenance import provenance

with job(snakemake) as settings:
    given = snakemake.input
    fits = read_parquet(given.fits, columns=["underlying", "date", "method"])
    sample = [unusable_table(read_csv(given.unusable))] if given.unusable else []
    sample += [filter_table(read_csv(given.counts)), fit_table(fits, read_csv(given.skipped))]
    sample += [ipca_table(read_csv(given.ipca_counts))] if given.ipca_counts else []
    page = report_page(
        drafts=dict(zip(settings["names"], map(read_draft, given.drafts), strict=True)),
        inventory=read_inventory(given.inventory),
        sample=sample,
        settings=settings["config"],
        provenance=provenance(
            settings["config"], settings["commit"], given.reader_notes, given.downloads
        ),
    )
    write_text(page, snakemake.output.report)

# ruff: noqa: E501
"""Excel files, without a library that writes them."""

import zipfile

import pandas as pd


def write_workbook(path, rows):
    """The least that makes an .xlsx file. Dates are serial numbers in a date's format."""

    def cell(value):
        if isinstance(value, pd.Timestamp):
            return f'<c s="1"><v>{(value - pd.Timestamp("1899-12-30")).days}</v></c>'
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    cells = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    schema = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    links = (
        f'<Relationships><Relationship Id="a" Type="{schema}/{{}}" Target="{{}}"/></Relationships>'
    )
    parts = {
        "_rels/.rels": links.format("officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": links.format("worksheet", "worksheets/a.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{schema}"><sheets><sheet name="A" r:id="a"/></sheets></workbook>',
        "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>',
        "xl/worksheets/a.xml": f"<worksheet><sheetData>{cells}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(path, "w") as workbook:
        for name, content in parts.items():
            workbook.writestr(name, content)

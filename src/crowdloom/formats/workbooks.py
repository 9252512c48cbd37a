"""Excel workbooks. Each sheet becomes delimited text, and is then read by the same rules."""

import io
import re
import zipfile
from dataclasses import replace

import polars as pl

from crowdloom.errors import InputError, require
from crowdloom.formats.files import Document, require_room, unpacking

MOST_CELLS = 50_000_000  # of a sheet's rectangle, which the reader holds whole
MOST_SHEETS = 1000


def sheets_of(workbook: Document) -> list[Document]:
    """The visible sheets that have something in them."""
    import fastexcel

    _refuse_huge(workbook)
    sheets, hidden = [], []
    try:
        reader = fastexcel.read_excel(workbook.data)
        titles = reader.sheet_names
        require(len(titles) <= MOST_SHEETS, f"{workbook.name}: over {MOST_SHEETS:,} sheets")
        for title in titles:
            sheet = reader.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.height and sheet.visible != "visible":
                hidden.append(f"{workbook.name}: left out the hidden sheet {title!r}.")
            elif sheet.height:
                # Empty columns on the left keep the others' letters.
                margin = range(sheet.selected_columns[0].absolute_index)
                cells = sheet.to_polars().select(
                    *(pl.lit(None).alias(str(n)) for n in margin), pl.all()
                )
                text = cells.write_csv(include_header=False, quote_style="non_numeric")
                name = f"{workbook.name}, sheet {title!r}"
                sheets.append(Document(name, text.encode(), ".sheet", title, workbook.folder))
    except fastexcel.FastExcelError:
        raise InputError(f"{workbook.name}: not a whole workbook; it may be cut off") from None
    require(bool(sheets), f"{workbook.name}: the workbook is empty")
    if len(sheets) == 1:
        return [replace(sheets[0], name=workbook.name, title=workbook.title, notes=tuple(hidden))]
    return [replace(sheets[0], notes=tuple(hidden)), *sheets[1:]]


def _refuse_huge(workbook: Document) -> None:
    """Two cells in far corners are enough to ask for more memory than there is."""
    name = workbook.name
    with unpacking(name, "workbook"), zipfile.ZipFile(io.BytesIO(workbook.data)) as archive:
        require_room(name, sum(part.file_size for part in archive.infolist()), len(workbook.data))
        for part in (part for part in archive.namelist() if "worksheets/" in part):
            xml = archive.read(part)
            # Only the columns past Z can make a sheet too large. A cell with no value ends in />.
            far = set(re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', xml))
            if far:
                width = max(column_number(letters.decode()) for letters in far) + 1
                height = max(map(int, re.findall(rb' r="[A-Z]+(\d{1,9})"[^>/]*>', xml)), default=0)
                require(
                    width * height <= MOST_CELLS,
                    f"{name}: a sheet spans {height:,} rows and {width:,} columns, over the limit "
                    f"of {MOST_CELLS:,} cells. Delete the stray cells far from the table.",
                )


def column_number(letters: str) -> int:
    """A is 0, and AA is 26."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def column_letters(number: int) -> str:
    rest, last = divmod(number, 26)
    return (column_letters(rest - 1) if rest else "") + chr(ord("A") + last)

"""A file's bytes: out of their archive, and as UTF-8."""

import gzip
import io
import re
import zipfile
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from crowdloom.errors import InputError, require
from crowdloom.wording import some

LARGEST_FILE = 8 << 30
# Tables pack to a tenth or a fiftieth. Only what is both large and packed far tighter is refused.
LARGEST_UNPACKED, ALWAYS_UNPACKED, TIGHTEST = 4 << 30, 200 << 20, 200
PARQUET = {".parquet", ".pq"}
JSON = {".jsonl", ".ndjson", ".json"}
WORKBOOK = {".xlsx", ".xlsm"}
TABLES = {".csv", ".tsv", ".txt"} | PARQUET | JSON | WORKBOOK
UNSUPPORTED = {".xls", ".ods", ".numbers"}
ENDINGS = TABLES | UNSUPPORTED | {".gz", ".zip"}
# What Windows saves. With every code page allowed, a short file's few accents are often misjudged.
ENCODINGS = [f"cp{page}" for page in (*range(1250, 1257), 932, 949)]
ENCODINGS += ["gb18030", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@dataclass(frozen=True, eq=False)
class Document:
    """A file, or a sheet of one. `title` is the name that a person gave it, without the ending."""

    name: str
    data: bytes
    ending: str
    title: str
    folder: Path
    notes: tuple[str, ...] = ()

    @property
    def is_json(self) -> bool:
        return self.ending in JSON or re.match(rb'\s*(\[\s*)?\{\s*"', self.data) is not None


def read_document(path: Path, encoding: str | None) -> Document:
    name = str(path)
    require(not path.is_dir(), f"{name}: this is a folder. Name a table in it.")
    try:
        require(path.stat().st_size <= LARGEST_FILE, f"{name}: larger than the limit of 8 GiB")
        # As bytes, so that polars takes no name for a pattern or an address, and pipes work.
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    inner = PurePosixPath(path.name)
    if inner.suffix.lower() in (".gz", ".zip"):
        inner, data = _unpacked(name, inner, data)
    ending = inner.suffix.lower()
    require(
        ending not in UNSUPPORTED,
        f"{name}: {ending} files are not read. Save it as xlsx, CSV, Parquet or JSON Lines.",
    )
    document = Document(name, data, ending, inner.stem, path.parent)
    if ending not in PARQUET | WORKBOOK:
        document = _as_utf8(document, encoding)
    require(re.search(rb"\S", document.data) is not None, f"{name}: the file is empty")
    return document


@contextmanager
def unpacking(name: str, what: str) -> Iterator[None]:
    try:
        yield
    except zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, NotImplementedError:
        cause = "it may be cut off, or have a password"
        raise InputError(f"{name}: not a whole {what}; {cause}") from None


def room_to_unpack(packed: int) -> int:
    return min(max(TIGHTEST * packed, ALWAYS_UNPACKED), LARGEST_UNPACKED)


def require_room(name: str, unpacked: int, packed: int) -> None:
    room = room_to_unpack(packed)
    require(unpacked <= room, f"{name}: it unpacks to more than the limit of {room >> 20:,} MiB")


def _unpacked(name: str, packed: PurePosixPath, data: bytes) -> tuple[PurePosixPath, bytes]:
    with unpacking(name, "archive"):
        if packed.suffix.lower() == ".gz":
            content = gzip.open(io.BytesIO(data)).read(room_to_unpack(len(data)) + 1)  # noqa: SIM115
            require_room(name, len(content), len(data))
            return packed.with_suffix(""), content
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            require_room(name, sum(member.file_size for member in archive.infolist()), len(data))
            member = _table_in(name, archive)
            return PurePosixPath(member), archive.read(member)


def _table_in(name: str, archive: zipfile.ZipFile) -> str:
    members = [member for member in archive.namelist() if not member.startswith("__MACOSX/")]
    tables = [member for member in members if PurePosixPath(member).suffix.lower() in TABLES]
    if "meta.xml" in members:  # a Darwin Core archive names its main table
        core = re.search(rb"(?s)<core\b.*?<location>\s*([^<]+?)\s*<", archive.read("meta.xml"))
        tables = [table for table in tables if core and table.encode() == core[1]] or tables
    require(
        len(tables) == 1,
        f"{name}: an archive must hold one table, but this has {some(tables) or 'none'}. "
        "Unpack it, and name the files.",
    )
    return tables[0]


def _as_utf8(document: Document, encoding: str | None) -> Document:
    data, start = document.data, 0
    if b"\0" not in data[:1000]:
        try:
            data.isascii() or data.decode()
        except UnicodeDecodeError as error:
            start = error.start
        else:
            return replace(document, data=_without_marks(data))
    before = data[:start]
    try:
        if encoding is None:
            before.decode("ascii")  # or the file has both UTF-8 and something else
            encoding = _likely_encoding(data[max(start - 1000, 0) :][:200_000])
        text = data.decode(encoding or "utf-8").encode()
    except UnicodeError:
        text = b"\0"
    if b"\0" in text[:1000]:
        raise InputError(
            f"{document.name}, line {before.count(b'\n') + 1}: this is not text in one encoding. "
            "Save it as CSV UTF-8, or name its encoding with --encoding."
        )
    note = f"{document.name}: read as {encoding}; --encoding names another."
    return replace(document, data=_without_marks(text), notes=(note,))


def _likely_encoding(sample: bytes) -> str | None:
    import chardet

    if b"\0" not in sample:  # ids and separators would drown the few words that tell
        words = dict.fromkeys(re.split(rb"[\s,;]+", sample))
        sample = b" ".join(word for word in words if not word.isascii())
    guess = chardet.detect(sample, include_encodings=ENCODINGS)
    return guess["encoding"] if guess["confidence"] > 0.005 else "cp1252"


def _without_marks(data: bytes) -> bytes:
    """Byte order marks are also left where files were joined."""
    return data.removeprefix(BOM_UTF8).replace(b"\n" + BOM_UTF8, b"\n")

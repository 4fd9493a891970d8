"""In-memory input files, read from a path or received as an upload."""

import bz2
import gzip
import io
import lzma
import os
import re
import zipfile
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, TypeVar

from gda_core.errors import InputError, ParameterError
from gda_core.io import limits

ARRAY_SUFFIXES = (".npz", ".npy", ".mat", ".mtx")
EDGE_SUFFIXES = (".edgelist", ".edges", ".cites")
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm", ".ppm", ".pbm"}
WORKSPACE_SUFFIX = ".gda"
_DECOMPRESSORS: dict[str, Callable[[io.BytesIO], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

ParseResult = TypeVar("ParseResult")


@dataclass(frozen=True)
class File:
    """The name and content of an input file."""

    name: str
    content: bytes = field(repr=False)
    notes: list[str] = field(
        default_factory=list, init=False, repr=False, compare=False
    )  # what the parser guessed or skipped
    _parse_cache: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> "File":
        """Read the file at `path`, subject to the file size limit."""
        path = Path(path)
        try:
            limits.FILE.check(path.stat().st_size)
            with open(path, "rb") as stream:
                content = stream.read() if path.is_file() else stream.read(limits.FILE.maximum + 1)
        except OSError as error:
            raise InputError(f"The file cannot be opened: {error.strerror}.") from error
        limits.FILE.check(len(content), is_lower_bound=True)
        return cls(path.name, content)

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def get_or_parse(self, cache_key: Hashable, parse: Callable[[], ParseResult]) -> ParseResult:
        """Return `parse()`, cached for the latest `cache_key`, so that changing an option does not parse again."""
        if (result := self._parse_cache.get(cache_key)) is None:
            self._parse_cache.clear()
            result = self._parse_cache[cache_key] = parse()
        return result

    def open_stream(self) -> io.BytesIO:
        return io.BytesIO(self.content)

    def decompress(self) -> "File":
        """Return the file in a gzip, bzip2 or xz stream or a zip archive of one data file; otherwise `self`."""
        if self.suffix in _DECOMPRESSORS:
            return self.get_or_parse("decompressed", self._decompress_stream)
        if self.suffix == ".zip":
            return self.get_or_parse("decompressed", self._extract_only_member) or self
        return self

    def _decompress_stream(self) -> "File":
        with convert_parser_errors(f"a {self.suffix} file"), _DECOMPRESSORS[self.suffix](self.open_stream()) as stream:
            # A stream does not declare its size. Seeking measures it without keeping the data.
            limits.DECOMPRESSED_FILE.check(stream.seek(limits.DECOMPRESSED_FILE.maximum + 1), is_lower_bound=True)
            stream.seek(0)
            return File(PurePath(self.name).stem, stream.read())

    def _extract_only_member(self) -> "File | None":
        with convert_parser_errors("a zip archive"):
            archive = self.open_archive()
            members = [
                member for member in archive.infolist() if not (member.is_dir() or is_hidden_path(member.filename))
            ]
            if len(members) != 1 or PurePath(members[0].filename).suffix.lower() in IMAGE_SUFFIXES:
                return None
            limits.DECOMPRESSED_FILE.check(members[0].file_size)
            return File(PurePath(members[0].filename).name, archive.read(members[0]))

    def open_archive(self) -> zipfile.ZipFile:
        """Open the content as a zip archive. `zipfile` never extracts more than the sizes that are checked here."""
        try:  # macOS and Info-ZIP write UTF-8 names without setting the UTF-8 flag
            archive = zipfile.ZipFile(self.open_stream(), metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(self.open_stream())
        limits.UNPACKED.check(sum(member.file_size for member in archive.infolist()))
        if any(member.flag_bits & 1 for member in archive.infolist()):
            raise InputError("The archive is password-protected; only unencrypted archives are supported.")
        return archive

    def encode_utf8(self, encoding: str | None = None) -> bytes:
        """Return the text of `decode_text` as UTF-8. ASCII content is not copied."""
        return self.content if self.content.isascii() else self.decode_text(encoding).encode()

    def decode_text(self, encoding: str | None = None) -> str:
        """Decode the content as Unicode if it is valid, and otherwise as `encoding` (default: Windows-1252)."""
        from bs4 import UnicodeDammit

        fallback_encoding = encoding or "windows-1252"
        # Latin-1 decodes any byte sequence, so UnicodeDammit never reaches its encoding detection.
        decoded = UnicodeDammit(self.content, user_encodings=["utf-8", fallback_encoding, "latin-1"])
        text, used_encoding = decoded.unicode_markup or "", decoded.original_encoding
        if used_encoding == "latin-1" != fallback_encoding.lower():
            raise ParameterError(
                "encoding", f"The file is not valid Unicode or {fallback_encoding} text. Set encoding to its code page."
            )
        self.notes.clear()
        if used_encoding == "windows-1252" and not encoding:
            example = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)
            self.notes.append(
                f"The file is not Unicode and was decoded as Windows-1252. If '{example and example[0]}' is wrong, "
                "set encoding."
            )
        return text


def is_hidden_path(relative_path: str) -> bool:
    """Return whether `relative_path` is a dotfile or is in a hidden directory, such as the metadata of macOS."""
    return any(part.startswith((".", "__MACOSX")) for part in PurePath(relative_path).parts)


def find_label_file(path: Path) -> Path | None:
    """Return the unique label file of the edge list `path`, such as labels-NAME.txt, NAME_nodes.csv or NAME.content."""
    path = path.with_suffix("") if path.suffix.lower() in _DECOMPRESSORS else path
    name = re.sub(r"[-_.]edge(s|list)$", "", path.stem)
    if path.suffix.lower() not in EDGE_SUFFIXES and name == path.stem:
        return None
    for keyword in ("labels?", "(nodes|content)"):
        stem = re.escape(name)
        pattern = re.compile(rf"({keyword}[-_.]{stem}|{stem}[-_.]{keyword})(\.\w+)?(\.(gz|bz2|xz))?", re.IGNORECASE)
        if label_paths := [sibling for sibling in path.parent.glob("*") if pattern.fullmatch(sibling.name)]:
            return label_paths[0] if len(label_paths) == 1 else None
    return None


def list_input_paths(inputs: Iterable[object]) -> tuple[Path, ...]:
    """Return the paths among `inputs`, and their label files. No output may overwrite these."""
    paths = [Path(item).absolute() for item in inputs if isinstance(item, str | os.PathLike)]
    return (*paths, *filter(None, map(find_label_file, paths)))


@contextmanager
def convert_parser_errors(format_name: str) -> Iterator[None]:
    """Convert any exception that a parser raises on a damaged file to an `InputError` that names `format_name`."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        detail = str(error)[:200] or type(error).__name__
        raise InputError(f"The file is damaged or is not {format_name} ({detail}).") from error

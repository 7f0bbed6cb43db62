"""Output files, which are replaced whole or not at all."""

import gzip
import os
import pathlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from ._errors import InputError
from ._options import Path


def extension(path: Path | None) -> str | None:
    """What gives the format of a file: its extension, before any `.gz`."""
    if path is None:
        return None
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1].lstrip(".")


def is_same(one: object, other: object) -> bool:
    """Whether both are paths of one file that exists."""
    if not (isinstance(one, str | os.PathLike) and isinstance(other, str | os.PathLike)):
        return False
    return os.path.isfile(one) and os.path.isfile(other) and os.path.samefile(one, other)


@contextmanager
def draft(path: Path | None, *inputs: object) -> Iterator[pathlib.Path | None]:
    """A file to write, which becomes `path` if the block succeeds. No input may be replaced."""
    if path is None:
        yield None
        return
    if any(is_same(path, each) for each in inputs):
        raise InputError(f"`{os.fspath(path)}` is an input, which would be overwritten")
    target = pathlib.Path(path)
    # A device or a pipe cannot be replaced.
    if target.exists() and not target.is_file():
        yield target
        return
    is_packed, target = target.suffix.lower() == ".gz", target.resolve()
    with tempfile.TemporaryDirectory(prefix=".occurra-", dir=target.parent) as folder:
        whole = pathlib.Path(folder, "draft")
        yield whole
        if is_packed:
            packed = pathlib.Path(folder, "packed")
            with whole.open("rb") as source, gzip.GzipFile(packed, "wb", mtime=0) as sink:
                shutil.copyfileobj(source, sink)
            whole = packed
        if target.exists():
            shutil.copymode(target, whole)
        whole.replace(target)


def fill(file: pathlib.Path | None, text: str | None) -> None:
    """Writes a `draft`, if there is one."""
    if file:
        file.write_bytes((text or "").encode())

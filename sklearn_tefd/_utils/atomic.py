"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from secrets import token_hex


def check_writable(path: str | PathLike[str]) -> Path:
    """Return the file that ``path`` leads to, or say why it cannot be written."""
    target = Path(path).resolve()
    if Path(path).exists() and not target.is_file():
        raise OSError(f"{path} is a folder or a device; name a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"The folder {Path(path).parent} does not exist.")
    if not all(os.access(p, os.W_OK) for p in (target, target.parent) if p.exists()):
        raise PermissionError(f"There is no permission to write {path}.")
    return target


@contextmanager
def draft_of(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a file to write, which takes the place of ``path`` if all goes well."""
    target = check_writable(path)
    # Not tempfile, whose files only their owner may read.
    draft = target.with_name(f".{token_hex(8)}.part")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

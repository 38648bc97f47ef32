"""Writing a file so that a full disk or an interruption leaves the old one whole, never half of the new one."""

import errno
import os
import shutil
from pathlib import Path

DRAFT_NAME_BYTES = 6  # random bytes in a draft's name, so that two writers at once do not choose the same one


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write all of `content` to `path`, or leave `path` as it was.

    Text is written as UTF-8 and missing folders are made. A file that exists keeps its permissions, and a symbolic
    link goes on pointing to it.
    """
    data = content.encode() if isinstance(content, str) else content
    path = Path(path).expanduser()
    if path.exists() and not path.is_file():  # a pipe or a device cannot be swapped, and a folder gives its own error
        path.write_bytes(data)
        return
    target = path.resolve()
    # Renaming a draft would replace even a read-only file, so refuse here as a plain write would.
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        _replace_by_draft(target, data)
    except OSError as error:  # name the user's file, and not the draft
        raise OSError(error.errno, error.strerror, str(path)) from error


def _replace_by_draft(target: Path, data: bytes) -> None:
    """Write `data` to a new file beside `target`, and rename that over `target` once all of it is on the disk."""
    random_name = os.urandom(DRAFT_NAME_BYTES).hex()
    draft = target.with_name(f".mmviz-{random_name}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)

"""The one way in which files are written: in a hidden draft, and then published whole."""

import hashlib
import json
import os
import platform
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from multiplexwalk import __version__
from multiplexwalk.errors import InputError
from multiplexwalk.runtime.progress import working

PathLike = str | os.PathLike[str]

_MANIFEST = "run.json"
_LOCK = ".multiplexwalk.lock"
# Holds the `new` files, and while those are moved into place, the `old` ones that they replace.
_STAGE = ".multiplexwalk-draft"


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only if the block ends without an error."""
    target = Path(path).expanduser().resolve()
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {target.parent} does not exist.")
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is a folder or a device. Give a file name.")
    with TemporaryDirectory(dir=target.parent, prefix=f"{_STAGE}-") as folder:
        draft = Path(folder) / target.name
        yield draft
        _move_into_place(draft, target, replaced=target)


class Draft:
    """The files of one run, before `results_folder` publishes them.

    Get one from `results_folder`. `draft / "tables/genes.tsv"` is then the path at which to write
    that file, and its subfolders are made for you.

    Parameters
    ----------
    folder
        The hidden folder that holds the files meanwhile.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> with mw.results_folder("network") as draft:
    ...     mw.Layer.from_edges([("TP53", "MDM2")]).write(draft / "graphs/ppi.graphml")
    ...     print(draft.names)
    ['graphs/ppi.graphml', 'run.json']
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # The inputs of the steps that were handed this draft.
        self._protected: list[Path] = []
        self.describe(None)

    def __truediv__(self, name: str) -> Path:
        if not _is_inside(name, self._folder):
            raise InputError(f"expected a file name inside the results folder; found {name!r}.")
        if Path(name) == Path(_MANIFEST):
            raise InputError(f"{_MANIFEST} is written for you. Add to it with draft.describe.")
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self._folder / name

    @property
    def names(self) -> list[str]:
        """The files written so far, and run.json."""
        files = (path for path in self._folder.rglob("*") if path.is_file())
        return sorted({_MANIFEST, *(path.relative_to(self._folder).as_posix() for path in files)})

    def describe(
        self,
        command: str | None,
        inputs: Mapping[str, PathLike] | None = None,
        parameters: Mapping[str, object] | None = None,
    ) -> None:
        """Say what run.json is to record about the run. A later call replaces an earlier one.

        Parameters
        ----------
        command
            What was run, or None.
        inputs
            The files that were read, by name. Their paths and checksums are recorded, and the run
            may not replace them. By default none.
        parameters
            The settings, by name. By default none.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> import json
        >>> from pathlib import Path
        >>> with mw.results_folder("ranking") as draft:
        ...     draft.describe("rank genes", parameters={"restart": 0.7})
        >>> json.loads(Path("ranking/run.json").read_text())["parameters"]
        {'restart': 0.7}
        """
        self._command, self._parameters = command, dict(parameters or {})
        self._inputs = {name: _absolute(path) for name, path in (inputs or {}).items()}

    @working("Taking checksums")
    def _write_manifest(self) -> None:
        names = self.names
        manifest = {
            "program": "multiplexwalk",
            "version": __version__,
            "python": platform.python_version(),
            "command": self._command,
            "inputs": {
                name: {"path": str(path), "sha256": _checksum(path)}
                for name, path in self._inputs.items()
            },
            "parameters": self._parameters,
            "outputs": names,
            "sha256": {name: _checksum(self / name) for name in names if name != _MANIFEST},
        }
        text = json.dumps(_plain(manifest), indent=2, default=str)
        self._folder.mkdir(exist_ok=True)
        (self._folder / _MANIFEST).write_text(text + "\n", encoding="utf-8")


@contextmanager
def results_folder(folder: PathLike | Draft, inputs: Iterable[PathLike] = ()) -> Iterator[Draft]:
    """Write a run's files into a folder, all of them or none.

    If the `with` block succeeds, its files replace those of the earlier run. run.json lists a run's
    files with their checksums, and no other file is ever replaced or removed, nor is one that was
    changed since. Enter the block before the long work, so that a folder that cannot be used, or
    that another run is writing into, is refused at once.

    Parameters
    ----------
    folder
        Where the results go. It is made if need be. Given a `Draft`, this yields that draft, so
        that several steps can write one run.
    inputs
        Files that the run reads. A run that would replace or remove one is refused.

    Yields
    ------
    Draft
        `draft / name` is the path at which to write each file.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> import os
    >>> ppi = mw.Layer.from_edges([("TP53", "MDM2")])
    >>> with mw.results_folder("results") as draft:
    ...     mw.write_table(ppi.node_table(), draft / "genes.tsv")
    >>> sorted(os.listdir("results"))
    ['genes.tsv', 'run.json']
    """
    sources = list(map(_absolute, inputs))
    if isinstance(folder, Draft):
        folder._protected += sources
        yield folder
        return
    folder = _absolute(folder)
    with _locked(folder):
        _clear_stage(folder)  # of a run that was killed
        _require_replaceable(folder, [_MANIFEST], _published(folder), sources)
        try:
            (folder / _STAGE).mkdir(mode=0o700)
            draft = Draft(folder / _STAGE / "new")
            yield draft
            draft._write_manifest()
            earlier = _published(folder)
            sources += [*draft._protected, *draft._inputs.values()]
            _require_replaceable(folder, draft.names, earlier, sources)
            _publish(folder, draft.names, earlier)
        finally:
            _clear_stage(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Make the folder and hold it against other runs. The system frees a dead run's lock."""
    import filelock

    if folder.exists() and not folder.is_dir():
        raise InputError(f"cannot write results into {folder}: it is a file. Give a folder.")
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"another run is writing into {folder}. Wait for it, or give another folder."
        ) from None
    try:
        with lock:
            try:
                yield
            finally:
                with suppress(OSError):  # Windows removes it on release
                    (folder / _LOCK).unlink()
    finally:
        _remove_empty(created)


@working("Checking the earlier results")
def _published(folder: Path, manifest: Path | None = None) -> list[str]:
    """The files in `folder` that are still as the run of this manifest wrote them."""
    try:
        record = json.loads((manifest or folder / _MANIFEST).read_bytes())
        listed = record["outputs"] if record["program"] == "multiplexwalk" else []
        checksums = record.get("sha256", {})
        return [
            name
            for name in dict.fromkeys(listed)
            if _is_inside(name, folder)
            and (folder / name).is_file()
            and not (folder / name).is_symlink()
            and (name not in checksums or checksums[name] == _checksum(folder / name))
        ]
    except FileNotFoundError, IsADirectoryError, ValueError, KeyError, TypeError:
        return []


def _require_replaceable(
    folder: Path, names: list[str], earlier: list[str], inputs: list[Path]
) -> None:
    for name in [*names, *earlier]:
        target = folder / name
        if target.exists() and any(path.exists() and path.samefile(target) for path in inputs):
            raise InputError(
                f"{target} is an input, and this run would replace it. Give another folder."
            )
        if (os.path.lexists(target) and name not in earlier) or not _is_inside(name, folder):
            raise InputError(
                f"{target} is not the result of an earlier run, or was changed since, and this "
                "run would replace it. Move it, or give another folder."
            )


def _publish(folder: Path, names: list[str], earlier: list[str]) -> None:
    """The manifest leaves first and arrives last, so a folder that has one is whole."""
    new, old = folder / _STAGE / "new", folder / _STAGE / "old"
    old.mkdir()
    for name in sorted(earlier, key=lambda name: name != _MANIFEST):
        _move_into_place(folder / name, old / name)
    for name in sorted(names, key=lambda name: name == _MANIFEST):
        _move_into_place(new / name, folder / name, replaced=old / name)
    _remove_empty(_subfolders(folder, earlier))


def _clear_stage(folder: Path) -> None:
    """Remove the draft, having undone a publication that stopped halfway."""
    stage = folder / _STAGE
    new, old = stage / "new", stage / "old"
    if old.exists() and (new / _MANIFEST).exists():
        for name in _published(folder, new / _MANIFEST):
            if not (new / name).exists():
                (folder / name).replace(new / name)
        _remove_empty(_subfolders(folder, Draft(new).names))
        for path in sorted(old.rglob("*"), key=lambda path: path == old / _MANIFEST):
            if path.is_file() and not os.path.lexists(target := folder / path.relative_to(old)):
                _move_into_place(path, target)
    shutil.rmtree(stage, ignore_errors=True)


def _move_into_place(source: Path, target: Path, replaced: Path | None = None) -> None:
    """Rename a file, giving it the permissions of the one that it takes the place of."""
    if replaced and replaced.exists():
        shutil.copymode(replaced, source)
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _absolute(path: PathLike) -> Path:
    """A path that stays the same if the working directory changes during a run."""
    return Path(path).expanduser().absolute()


def _is_inside(name: str, folder: Path) -> bool:
    return folder.resolve() in (folder / name).resolve().parents


def _subfolders(folder: Path, names: list[str]) -> list[Path]:
    """The folders that hold these files, innermost first."""
    return sorted({folder / p for name in names for p in Path(name).parents[:-1]}, reverse=True)


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _checksum(path: Path) -> str | None:
    if not path.is_file():  # a pipe cannot be read a second time
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(value: object) -> object:
    """The value in JSON's terms, which have no numpy and no pairs as keys."""
    if isinstance(value, Mapping):
        keys = (":".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in value)
        return dict(zip(keys, map(_plain, value.values()), strict=True))
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value

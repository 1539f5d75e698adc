import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.base.files import write_atomically
from tests.faults import killed_runs
from tests.support import needs, require_program

WRITER = (
    "import sys, pathlib; from core.base.files import write_atomically as write; "
    "write(pathlib.Path(sys.argv[1]).absolute(), 'new')"
)
KILLED_WRITER = "import os; os.fsync = lambda _: os._exit(9); " + WRITER


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_kill_at_any_moment_leaves_a_whole_file_and_the_next_write_clears_up(project):
    project.write({"folder/file": "old"})
    folder, seen = project.root / "folder", set()
    for moment, _ in killed_runs(project, "folder/file", rounds=5, program=(sys.executable, "-c", WRITER)):
        seen.add(project.read("folder/file"))
        write_atomically(folder / "other", "text")
        assert names(folder) == ["file", "other"], moment
    assert seen == {"old", "new"}


def test_a_dead_writer_leaves_only_what_git_is_told_to_ignore(project):
    project.call("init")
    project.commit()
    folder = project.root / ".notra" / "sessions"
    before = names(folder)
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, folder / "task.md"]).returncode == 9
    assert names(folder) != before
    assert project.git("status", "--porcelain") == ""
    write_atomically(folder / "task.md", "text")
    assert names(folder) == [*before, "task.md"]


def test_writers_in_one_folder_never_mix_their_files(tmp_path):
    def write(name):
        for turn in range(25):
            write_atomically(tmp_path / name, content := f"{name}{turn}" * 5000, durable=False)
            assert (tmp_path / name).read_text("ascii") == content

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, "abcdefgh"))
    assert names(tmp_path) == list("abcdefgh")


def test_a_file_is_replaced_while_a_reader_has_it_open(tmp_path):
    write_atomically(tmp_path / "file", "old")
    closing = threading.Timer(0.1, (tmp_path / "file").open("rb").close)
    closing.start()
    write_atomically(tmp_path / "file", "new")
    closing.join()
    assert (tmp_path / "file").read_bytes() == b"new"


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(UnicodeEncodeError):
        write_atomically(tmp_path / "file", "\ud800")
    assert names(tmp_path) == []


@needs("linux")
def test_the_file_and_then_every_changed_folder_reach_the_disk(tmp_path):
    folder, log = tmp_path.resolve() / "a" / "b", tmp_path / "calls"
    traced = [require_program("strace"), "-y", "-o", log, "-e", "trace=fsync,?rename,renameat,renameat2"]
    subprocess.run([*traced, sys.executable, "-B", "-c", WRITER, folder / "file"], check=True)
    draft, rename, *folders = re.findall(r"(?m)^(?:fsync\(\d+<(.*)>|rename)", log.read_text("utf-8"))
    assert draft.endswith(".tmp") and not rename
    assert folders == [str(folder), str(folder.parent), str(folder.parent.parent)]


@needs("permissions")
def test_a_private_file_stays_private(tmp_path):
    (tmp_path / "file").touch(0o600)
    write_atomically(tmp_path / "file", "new")
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


@needs("symlinks")
def test_a_link_in_the_drafts_place_is_not_followed(tmp_path):
    (tmp_path / "outside").write_bytes(b"mine")
    folder = tmp_path / "folder"
    subprocess.run([sys.executable, "-c", KILLED_WRITER, folder / "file"])
    for left in list(folder.iterdir()):
        left.unlink()
        left.symlink_to(tmp_path / "outside")
    write_atomically(folder / "file", "new")
    assert (tmp_path / "outside").read_bytes() == b"mine"
    assert names(folder) == ["file"]

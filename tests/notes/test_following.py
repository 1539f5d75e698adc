"""Notes follow their code, and their project."""

import os
import shutil

import pytest

from tests.support import Workspace, needs

CHARGE = """\
def charge(gateway, order):
    reply = gateway.post("/charges", order.total)
    audit.record(order.id, reply.status)
    return reply.receipt
"""
OTHER = "def greet(name):\n    print('hello', name)\n"
EDITED = CHARGE.replace("order.total", "order.net_total")


@pytest.fixture(params=[False, True], ids=["personal", "shared"])
def noted(project, request):
    project.write({"src/pay.py": CHARGE + "\n\n" + OTHER})
    project.id = project.call("note", path="src/pay.py", text="idempotent", lines="1-4", shared=request.param)["id"]
    project.commit()
    return project


def where(project):
    (note,) = project.call("export", path=".")["notes"]
    return note["path"].removeprefix(f"{project.root}{os.sep}").replace(os.sep, "/"), note["lines"], note["status"]


def test_a_shift_is_followed_without_writing_anything(noted):
    noted.write({"src/pay.py": OTHER + "\n\n" + CHARGE})
    noted.commit()
    assert noted.call("reindex")["moved"] == []
    assert where(noted) == ("src/pay.py", [5, 8], "ok")
    assert noted.git("status", "--porcelain") == ""


def test_only_verify_accepts_a_change_and_a_revert_heals_it(noted):
    noted.write({"src/pay.py": EDITED})
    noted.call("reindex")
    assert where(noted)[2] == "changed"
    diff = noted.call("view", path="src/pay.py", diff=True)["diffs"][noted.id]
    assert [line for line in diff if line[0] in "+-"] == ["-" + CHARGE.split("\n")[1], "+" + EDITED.split("\n")[1]]
    noted.write({"src/pay.py": CHARGE})
    assert where(noted)[2] == "ok"
    noted.write({"src/pay.py": EDITED})
    noted.call("verify", path="src/pay.py")
    assert where(noted)[2] == "ok"


def test_reindex_follows_code_to_another_file_and_a_branch_switch_loses_nothing(noted):
    noted.git("switch", "-qc", "split")
    noted.write({"src/pay.py": OTHER, "src/billing.py": "import audit\n\n\n" + CHARGE})
    assert noted.error("verify", path=noted.id).code == "orphan"
    assert len(noted.call("reindex", dry_run=True)["moved"]) == 1
    assert where(noted)[2] == "orphan"
    noted.call("reindex")
    noted.commit()
    on_split = noted.call("export")
    assert where(noted) == ("src/billing.py", [4, 7], "ok")
    noted.git("switch", "-q", "main")
    assert where(noted) == ("src/pay.py", [1, 4], "ok")
    assert noted.call("view", path="src/pay.py")["notes"][0]["id"] == noted.id
    assert noted.call("check")["findings"] == []
    noted.git("switch", "-q", "split")
    assert noted.call("export") == on_split
    assert noted.git("status", "--porcelain") == ""


def test_reindex_follows_a_renamed_folder_with_its_tags(noted):
    noted.call("set", path="src", tags="backend")
    noted.call("note", path="src/pay.py", text="whole")
    noted.git("mv", "src", "lib")
    result = noted.call("reindex")
    assert (len(result["moved"]), result["orphans"]) == (3, [])
    card = noted.call("view", path="lib/pay.py")
    assert (card["status"], card["tags"], len(card["notes"])) == ("ok", ["backend"], 2)


def test_look_alikes_leave_an_orphan_that_mv_places(noted):
    noted.write({"src/pay.py": OTHER, "a.py": CHARGE, "b.py": CHARGE})
    (orphan,) = noted.call("reindex")["orphans"]
    assert {c["path"] for c in orphan["candidates"]} == {str(noted.root / "a.py"), str(noted.root / "b.py")}
    assert noted.error("mv", path=noted.id, to="src/pay.py").code == "orphan"
    noted.call("mv", path=noted.id, to="b.py")
    assert where(noted) == ("b.py", [1, 4], "ok")
    noted.call("mv", path=noted.id, to="src/pay.py", lines="1-2")
    assert where(noted) == ("src/pay.py", [1, 2], "ok")


def test_a_place_left_by_hand_does_not_win_the_note_back(noted):
    noted.write({"new.py": EDITED})
    noted.call("mv", path="src/pay.py", to="new.py")
    assert where(noted) == ("new.py", [1, 4], "changed")


def test_a_binary_file_is_followed_by_hash_and_says_so(project):
    project.write({"logo.png": b"\x89PNG\0\1"})
    assert "hash alone" in project.run("note", "logo.png", "exported from the design file").stdout
    project.write({"logo.png": b"\x89PNG\0\2"})
    card = project.call("view", path="logo.png")
    assert (card["status"], card["hash_only"]) == ("changed", True)


@needs("symlinks")
def test_notes_show_in_worktrees_and_through_links(noted, tmp_path):
    noted.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Workspace(tmp_path.resolve() / "tree")
    tree.write({"src/pay.py": "\n" + CHARGE})
    assert where(tree) == ("src/pay.py", [2, 5], "ok")
    tree.call("note", path="src", text="from the worktree")
    noted.git("worktree", "remove", "--force", tree.root)
    (tmp_path / "link").symlink_to(noted.root)
    card = noted.call("view", path=str(tmp_path / "link/src/pay.py"))
    assert [n["text"] for n in card["notes"]] == ["idempotent", "from the worktree"]


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize("across_disks", [True, False])
def test_notes_follow_a_moved_project(tmp_path, git, across_disks):
    old = Workspace(tmp_path.resolve() / "code/shop")
    old.write({"src/pay.py": CHARGE})
    if git:
        old.git("init", "-q")
        old.commit()
    old.call("note", path="src/pay.py", text="x")
    target = tmp_path.resolve() / ("shop" if across_disks and not git else "renamed")
    if across_disks:
        shutil.copytree(old.root, target)
        assert Workspace(target).call("view", path="src/pay.py")["status"] == "new", "a copy takes nothing"
        shutil.rmtree(old.root)
    else:
        old.root.rename(target)
    assert Workspace(target / "src").call("view", path="pay.py")["note"] == "x"
    assert where(Workspace(target)) == ("src/pay.py", None, "ok")


def test_an_unrelated_project_does_not_inherit_a_deleted_ones_notes(tmp_path):
    old = Workspace(tmp_path.resolve() / "a/shop")
    old.write({"main.py": CHARGE})
    old.call("note", path="main.py", text="x")
    shutil.rmtree(old.root)
    new = Workspace(tmp_path.resolve() / "b/shop")
    new.write({"main.py": OTHER})
    assert new.call("view", path="main.py")["status"] == "new"


def test_a_rebase_and_a_squash_change_nothing_for_a_note(noted):
    noted.git("switch", "-qc", "feature")
    noted.write({"src/pay.py": EDITED + "\n\n" + OTHER})
    noted.call("verify", path=noted.id)
    noted.commit()
    noted.git("switch", "-q", "main")
    noted.write({"src/pay.py": "import audit\n\n\n" + CHARGE + "\n\n" + OTHER})
    noted.commit()
    noted.git("rebase", "-q", "main", "feature")
    assert where(noted) == ("src/pay.py", [4, 7], "ok")
    noted.git("switch", "-q", "main")
    noted.git("merge", "-q", "--squash", "feature")
    noted.commit()
    noted.git("branch", "-qD", "feature")
    assert where(noted) == ("src/pay.py", [4, 7], "ok")


def test_an_older_clone_does_not_take_the_notes_of_one_that_moved(project, tmp_path):
    project.write({"pay.py": CHARGE})
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "second")
    project.wait(days=1)
    project.call("note", path="pay.py", text="x")
    project.root.rename(tmp_path / "moved")
    assert Workspace(tmp_path.resolve() / "second").call("view", path="pay.py")["status"] == "new"
    assert Workspace(tmp_path.resolve() / "moved").call("view", path="pay.py")["note"] == "x"


@needs("symlinks")
def test_reindex_follows_a_rename_of_letter_case_alone(project):
    project.write({"Db.py": "rows = 1\n"})
    project.call("note", path="Db.py", text="kept")
    (project.root / "Db.py").rename(project.root / "db.py")
    if not (project.root / "Db.py").exists():
        # The old name still answers, as on a disk that ignores case.
        (project.root / "Db.py").symlink_to("db.py")
    project.call("reindex")
    assert project.call("view", path="db.py")["note"] == "kept"

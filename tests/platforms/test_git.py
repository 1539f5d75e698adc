from core.base.git import git_paths, run_git
from tests.support import Workspace, needs


def test_the_variables_of_a_git_hook_do_not_lead_to_its_repository(project, tmp_path, monkeypatch):
    other = Workspace(tmp_path / "other")
    other.git("init", "-q")
    project.write({"src/账单.py": ""})
    project.commit()
    monkeypatch.setenv("GIT_DIR", str(other.root / ".git"))
    assert git_paths(project.root / "src", "ls-files") == ["账单.py"]


@needs("posix")
def test_a_read_does_not_run_the_repositorys_monitor(project, tmp_path):
    project.write({"a.py": ""})
    project.commit()
    project.git("config", "core.fsmonitor", f"touch '{tmp_path}/ran' #")
    assert git_paths(project.root, "ls-files", "--modified") == []
    assert not (tmp_path / "ran").exists()
    project.git("ls-files", "--modified")
    assert (tmp_path / "ran").exists()


def test_a_partial_clone_does_not_fetch_to_answer_a_read(project, tmp_path):
    project.write({"a.py": "one"})
    project.commit()
    project.git("config", "uploadpack.allowFilter", "true")
    clone = Workspace(tmp_path / "clone")
    clone.git("clone", "-q", "--no-checkout", "--filter=blob:none", project.root.as_uri(), ".")
    assert run_git(clone.root, "cat-file", "blob", "HEAD:a.py") is None
    assert clone.git("cat-file", "blob", "HEAD:a.py") == "one"

import shutil

import pytest

from core.base.walk import project_files


@pytest.mark.parametrize("rules", ["*.log\n", "\ufeff*.log\r\n", "!\n*.log\n", "a\\\n*.log\n", "[z-a]\n*.log\n"])
def test_the_same_files_are_listed_with_and_without_git(project, rules):
    project.write({".gitignore": rules, "a.log": "", "src/b.py": "", "src/.gitignore": "!kept.log", "src/kept.log": ""})
    wanted = [project.root / name for name in (".gitignore", "src/.gitignore", "src/b.py", "src/kept.log")]
    assert project_files(project.root) == wanted
    shutil.rmtree(project.root / ".git")
    assert project_files(project.root) == wanted

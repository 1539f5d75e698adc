import pytest

from tests.knowledge.nodes import PROFILE, assert_notra_reads, fields_of, issues, knowledge_of, set_profile, snapshot

POM = """<project xmlns="http://maven.apache.org/POM/4.0.0"><parent><artifactId>spring-boot-starter-parent</artifactId>
</parent><artifactId>shop</artifactId><dependencies><dependency><artifactId>junit-jupiter</artifactId></dependency>
</dependencies></project>"""
PYPROJECT = """[project]\nname = "shop"\ndependencies = ["Django>=5"]\n[dependency-groups]\ndev = ["pytest"]
[build-system]\nrequires = ["hatchling"]\n"""
PACKAGE = (
    '\ufeff{"name": "@acme/shop", "dependencies": {"react": "1"}, "devDependencies": {"vitest": "1", "vite": "1"}}'
)
GO_MOD = "module x.io/shop/v2\r\n\r\nrequire (\r\n\tx.io/gin v1.9.0\r\n\tx.io/grpc v1 // indirect\r\n)"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pyproject.toml": PYPROJECT, "uv.lock": ""}, ("shop", "python,django", "hatch,uv", "pytest")),
        ({"setup.py": "setup(name='shop', install_requires=['flask>=2'])"}, ("shop", "python,flask", "setuptools", "")),
        ({"package.json": PACKAGE, "pnpm-lock.yaml": ""}, ("@acme/shop", "javascript,react", "vite,pnpm", "vitest")),
        ({"go.mod": GO_MOD}, ("shop", "go,gin", "go", "go test")),
        (
            {"Cargo.toml": '[package]\nname="shop"\n[dependencies]\ntokio="1"'},
            ("shop", "rust,tokio", "cargo", "cargo test"),
        ),
        ({"pom.xml": POM}, ("shop", "java,spring-boot", "maven", "junit")),
        ({"build.gradle": "testImplementation 'org.testng:testng:7'"}, ("project", "java", "gradle", "testng")),
        ({"web/package.json": "{}", "tests/app/go.mod": "module x"}, ("project", "javascript", "npm", "")),
        ({"notes.txt": ""}, ("project", "", "", "")),
    ],
    ids=lambda value: next(iter(value)),
)
def test_the_profile_comes_from_the_manifests(project, files, expected):
    project.write(files)
    project.call("init")
    profile = fields_of(project, "project-current")
    assert (profile["title"], *(",".join(profile[key]) for key in ("tech", "build_tools", "test_tools"))) == expected
    assert list(knowledge_of(project).nodes) == ["project-current"]
    assert issues(project) == []
    assert_notra_reads(project.read(PROFILE))


def test_a_broken_manifest_costs_only_itself(project):
    project.write({"package.json": "{", "pom.xml": "<a", "Cargo.toml": "package = 3", "go.mod": "module shop"})
    result = project.call("init")
    assert (result["title"], len(result["warnings"])) == ("shop", 3)


def test_twice_is_harmless(project):
    project.call("init")
    project.write(
        {PROFILE: project.read(PROFILE) + "Mine.\n", ".notra/.gitignore": project.read(".notra/.gitignore") + "x"}
    )
    before = snapshot(project)
    assert project.call("init")["mode"] == "already-initialized"
    assert snapshot(project) == before
    assert all((project.root / ".notra" / name).is_dir() for name in ("sessions", "state", "graph"))


def test_a_notra_folder_gains_only_what_it_lacks(sample):
    before = snapshot(sample)
    sample.call("init")
    added = {name for name, data in snapshot(sample).items() if before.get(name) != data}
    assert added == {".notra/.gitignore", ".notra/.gitattributes", ".notra/sessions/.gitkeep"}


def test_a_named_folder_gets_its_own(project):
    project.write({"api/go.mod": "module api"})
    assert project.call("init", root="api")["knowledge_root"] == str(project.root / "api" / ".notra")


def test_the_notes_store_touches_no_project(project):
    assert project.call("init", notes=True)["backup"] is None
    assert project.error("init", notes=True).code == "store-exists"
    assert project.call("init", notes=True, force=True)["backup"]
    assert project.error("init", force=True).exit_code == 2
    assert snapshot(project) == {}


def test_a_cloned_setting_does_not_agree_to_automatic_records_for_this_user(project):
    set_profile(project, auto_record=True)
    assert not project.call("init")["auto_record"]
    assert project.call("init", auto_record=True)["auto_record"]
    set_profile(project)
    assert not project.call("init")["auto_record"]

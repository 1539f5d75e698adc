import shutil

from tests.support import FIXTURES, Workspace

STORED = FIXTURES / "formats/1/wiki"


def test_a_wiki_of_the_first_release_is_found_searched_and_continued(project, home):
    wiki = Workspace(shutil.copytree(STORED / "pages", home / "我的 wiki"))
    wiki.git("init", "-q")
    wiki.commit()
    location = (STORED / "wiki-location").read_text("utf-8").replace("/home/dev", str(home))
    Workspace(home / "pathlore/data").write({"wiki-location": location})
    listed = project.call("wiki-list")
    assert (listed["root"], listed["warnings"]) == (str(wiki.root), [])
    assert [page["page"] for page in listed["pages"]] == [
        *("GUIDE.md", "index.md", "log.md", "patterns/README.md", "projects/README.md", "projects/shop.md")
    ]
    (hit,) = project.call("wiki-search", query="退款")["hits"]
    assert (hit["title"], hit["heading"], hit["lines"]) == ("Shop", "Refunds", [3, 5])
    assert project.call("wiki-init") == {"root": str(wiki.root), "created": False}
    wiki.write({"log.md": "# Log\n"})
    assert project.call("wiki-commit")["changes"] == [{"page": "log.md", "change": "updated"}]

"""A generated page for personal orphans, which have no file of their own to carry a diagnostic."""

import os
from hashlib import blake2b
from pathlib import Path

from msgspec import structs

from core.base.files import write_atomically
from core.base.findings import Finding
from core.base.project import real_path
from core.base.text import markdown_code, markdown_text, one_line

MAX_LISTED = 500


def list_orphans(cache: Path, root: Path, orphans: list[Finding]) -> list[Finding]:
    """Writes the page, and returns the findings moved onto its lines."""
    name = f"{root.name}-{blake2b(os.fsencode(root), digest_size=4).hexdigest()}.md"
    page = real_path(cache / "orphans" / name)
    if not orphans and not page.exists():
        return []
    listed = sorted(orphans, key=lambda finding: finding.message)[:MAX_LISTED]
    heading = [
        f"# Orphaned notes in {markdown_code(str(root))}",
        "",
        "pathlore writes this page. Use the quick fix on a line, or run `pathlore reindex`." if listed else "None.",
        "",
    ]
    items = [
        f"- {markdown_text(one_line(finding.message, 1000))} {markdown_code(finding.id or '')}" for finding in listed
    ]
    rest = [f"- {len(orphans) - MAX_LISTED} more: `pathlore find --orphan`"] if len(orphans) > MAX_LISTED else []
    content = "\n".join([*heading, *items, *rest, ""]).encode()
    if not page.exists() or page.read_bytes() != content:
        page.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(page, content, durable=False)
    return [structs.replace(item, path=page, lines=(line, line)) for line, item in enumerate(listed, len(heading) + 1)]

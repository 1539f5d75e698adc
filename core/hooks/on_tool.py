"""After a tool call: the cards of the paths that it touched, and the rules that an edit broke."""

import re
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from core.base.project import Project, find_project
from core.base.text import short_path
from core.hooks.agent_rules import agent_rule_items
from core.hooks.event import Event
from core.hooks.jobs import request_shelf
from core.hooks.message import Item, Message, Section
from core.hooks.session import Session, open_session
from core.hooks.shelf import Shelf, open_shelf
from core.hooks.touches import MAX_COMMAND_LENGTH, Touch, modified_at, touches_of

_CRYSTALLIZE = r"(?m)(?:^|[;&|(])[^\n;&|('\"`#]{0,300}\bpathlore (?:auto-)?crystallize\b(?!.*(?:--dry-run|--help))"
_ERROR = r'(?m)^(?:error: |\{"error": )'


def after_tool(event: Event) -> dict[str, Any] | None:
    if event.name == "PostToolUse" and _crystallized(event):
        with open_session(event) as session:
            session.mark_recorded()
        return None
    if not (touches := touches_of(event)):
        return None
    with open_session(event) as session, ExitStack() as stack:
        shelves: dict[Project, Shelf | None] = {}
        urgent, cards = [], []
        for touch in touches:
            project = find_project(touch.path, event.cwd)
            is_at_hand = event.cwd.is_relative_to(project.root) or not project.is_plain_folder
            if not is_at_hand and event.value("tool_input", "command"):
                continue
            if project not in shelves:
                shelves[project] = shelf = open_shelf(event.home, project)
                if shelf:
                    stack.callback(shelf.close)
                elif is_at_hand:
                    stack.callback(request_shelf, event.home, project.root)
            name, edited = short_path(touch.path, event.cwd), _is_edit(session, touch)
            if edited and (broken := _broken_rules(event, project, shelves[project], touch)):
                urgent.append(Section(f"Rules that your edit of {name} breaks:", f"broken in {name}", broken))
            why = f"{event.text('tool_name')} {'edited' if edited else 'read'} {name}"
            items = agent_rule_items(project.root, touch.path)
            with event.going_on():
                items[:0] = _card(event, project, shelves[project], touch.path)
            cards.append(Section(f"On {name}:", why, items))
        if not any(section.items for section in (*urgent, *cards)):
            return None
        budgets = [shelf.label.budget for shelf in shelves.values() if shelf]
        message = Message(event, session, budgets[0] if budgets else event.ctx.settings.hook_budget)
        message.add([*urgent, *cards])
        return message.output()


def _crystallized(event: Event) -> bool:
    """The agent has recorded its task itself, so the edits so far need no automatic record."""
    if event.text("tool_name").endswith("pathlore__crystallize"):
        return not (event.value("tool_input", "dry_run") or event.value("tool_response", "isError"))
    command = event.text("tool_input", "command")[:MAX_COMMAND_LENGTH]
    if "crystallize" not in command or "*** Begin Patch" in command or not re.search(_CRYSTALLIZE, command):
        return False
    # Codex also sends this event for a command that failed, as one does that its sandbox keeps from writing.
    return not re.search(_ERROR, event.text("tool_response"))


def _is_edit(session: Session, touch: Touch) -> bool:
    """A command can write in many ways, so a file that it names also counts if it was written during this turn."""
    modified = modified_at(touch.path)
    if touch.edited:
        session.add_edit(touch.path, modified)
        return True
    started = session.get("turn_started")
    return bool(touch.by_command and started and modified > started) and session.add_edit(touch.path, modified)


def _card(event: Event, project: Project, shelf: Shelf | None, path: Path) -> list[Item]:
    if shelf and (items := shelf.items_at(path)) is not None:
        return items
    ctx = event.ctx
    from core.hooks.cards import row_for
    from core.notes.notebook import open_notebook

    row = row_for(ctx, open_notebook(ctx, project), path, shelf.cited_at(path) if shelf else None)
    if shelf:
        shelf.put(path, row)
        if not shelf.is_complete:
            request_shelf(event.home, project.root)
    return row.items + row.cited


def _broken_rules(event: Event, project: Project, shelf: Shelf | None, touch: Touch) -> list[Item]:
    if shelf and not shelf.label.rules:
        return []
    from core.hooks.broken_rules import BitingRule, biting_rules, broken_rules

    rules = [BitingRule(*rule) for rule in shelf.label.rules] if shelf else biting_rules(event.ctx, project)
    return list(broken_rules(rules, project.root, touch))

// Finding the conversation behind some code or some words.

import { Disposable, window } from "vscode";
import type { Moment } from "./protocol";
import type { Server } from "./server";
import { command, fileEditor, formatLines, oneLine, selectedLines, tell } from "./ui";

export function historyCommands(server: Server): Disposable {
  async function why(): Promise<void> {
    const editor = fileEditor();
    const path = editor.document.uri.fsPath;
    const found = await server.run("why", { path, target: `${path}:${formatLines(selectedLines(editor))}` });
    const origins = [...found.origins, ...found.committed_in];
    if (origins.length === 0) {
      void tell("No recorded session wrote this.");
      return;
    }
    const choices = origins.map((origin) => choice(origin, origin.prompt, origin.explanation));
    const title = found.origins.length ? "Written in" : "No recorded session wrote this. It was committed in";
    await open(found.origins.length === 1 ? choices[0] : await window.showQuickPick(choices, { title }));
  }

  async function search(): Promise<void> {
    const editor = window.activeTextEditor;
    const value = editor?.selection.isSingleLine ? editor.document.getText(editor.selection) : "";
    const query = await window.showInputBox({ title: "Search History", prompt: "Words or a plain question", value });
    if (!query) {
      return;
    }
    const { hits } = await server.run("search", { query });
    if (hits.length === 0) {
      void tell("No matches.");
      return;
    }
    const choices = hits.map((hit) => choice(hit, hit.title || hit.lane, hit.snippet));
    await open(await window.showQuickPick(choices, { title: `History: ${oneLine(query)}`, matchOnDetail: true }));
  }

  async function open(chosen?: { moment: Moment; detail: string }): Promise<void> {
    if (chosen?.moment.session) {
      const { session, turn, lane } = chosen.moment;
      // The words may be in a tool's output, which is otherwise cut short.
      await server.run("session", { session, turn, full: lane === "tool", show: true });
    } else if (chosen) {
      void tell(chosen.detail);
    }
  }

  return Disposable.from(command("why", why), command("search", search));
}

function choice(moment: Moment, label: string, detail: string) {
  const day = moment.time ? new Date(moment.time).toLocaleDateString() : "";
  // A longer label would push the description out of the row.
  const description = [moment.agent, day, moment.lane].filter(Boolean).join(" · ");
  return { label: oneLine(label, 50), description, detail: oneLine(detail), moment };
}

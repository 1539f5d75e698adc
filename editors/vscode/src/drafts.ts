// A note is written in a small Markdown editor below the code. The server stores it when that is saved.

import {
  CodeLens,
  commands,
  Disposable,
  languages,
  Range,
  TabInputText,
  type TextDocument,
  TextDocumentSaveReason,
  type Uri,
  window,
  workspace,
} from "vscode";
import type { Projects } from "./projects";
import type { Server } from "./server";
import { command, oneLine, tell } from "./ui";

const titles = new Map<string, string>();

export function isDraft(uri: Uri): boolean {
  return titles.has(uri.toString());
}

export function showDrafts(server: Server, projects: Projects): Disposable {
  const finishing = new WeakSet<TextDocument>();

  async function open(file: string, title: string): Promise<void> {
    const document = await workspace.openTextDocument(projects.uriOf(file));
    titles.set(document.uri.toString(), title);
    if (window.activeTextEditor && !window.visibleTextEditors.some((editor) => editor.document === document)) {
      await commands.executeCommand("workbench.action.newGroupBelow");
    }
    await window.showTextDocument(document, { preview: false });
  }

  /** A draft that the server could not store stays open. The server says why. */
  async function close({ uri }: TextDocument): Promise<void> {
    const isStored = await server.ask<boolean>("pathlore/isStored", { uri: uri.toString() });
    if (isStored === undefined) {
      void tell(
        new Error("The note was not saved, because the server is not running. Copy its text and add it again."),
      );
    }
    if (!isStored) {
      return;
    }
    const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
    titles.delete(uri.toString());
    await window.tabGroups.close(
      tabs.filter(({ input }) => input instanceof TabInputText && input.uri.toString() === uri.toString()),
    );
  }

  function heading(document: TextDocument): CodeLens[] {
    const title = titles.get(document.uri.toString());
    const top = new Range(0, 0, 0, 0);
    const finish = { title: "$(check) Save and close", command: "pathlore.ui.finishDraft", arguments: [document.uri] };
    return title ? [new CodeLens(top, { title: oneLine(title), command: "" }), new CodeLens(top, finish)] : [];
  }

  return Disposable.from(
    server.onDraft(({ file, title }) => open(file, title).catch(tell)),
    languages.registerCodeLensProvider({ scheme: "file", language: "markdown" }, { provideCodeLenses: heading }),
    command("finishDraft", async (uri: Uri) => {
      const document = await workspace.openTextDocument(uri);
      await document.save();
      await close(document);
    }),
    // Auto save stores the note too, but must not close it under the writer's hands.
    workspace.onWillSaveTextDocument(({ document, reason }) => {
      if (reason === TextDocumentSaveReason.Manual && isDraft(document.uri)) {
        finishing.add(document);
      }
    }),
    workspace.onDidSaveTextDocument(async (document) => {
      if (finishing.delete(document)) {
        await close(document);
      }
    }),
  );
}

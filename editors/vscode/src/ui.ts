// Small pieces that several commands use.

import { commands, type Disposable, FileType, Range, type TextEditor, Uri, window, workspace } from "vscode";
import type { Lines } from "./protocol";

/** Registers `pathlore.ui.<name>`; the server owns `pathlore.<name>`. A failure is shown as a message. */
export function command(name: string, run: (...values: never[]) => unknown): Disposable {
  return commands.registerCommand(`pathlore.ui.${name}`, async (...values: never[]) => {
    try {
      await run(...values);
    } catch (error) {
      void tell(error);
    }
  });
}

export function tell(news: unknown, ...buttons: string[]): Thenable<string | undefined> {
  return news instanceof Error
    ? window.showErrorMessage(plain(news.message), ...buttons)
    : window.showInformationMessage(plain(String(news)), ...buttons);
}

/** Messages and prompts turn `[text](command:…)` into a link that runs any command, and lists `$(name)` into an icon. */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export function oneLine(text: string, limit = 300): string {
  const line = text.replace(/\s+/g, " ").trim();
  const start = Array.from(line.slice(0, 2 * limit))
    .slice(0, limit)
    .join("");
  return plain(start === line ? line : `${start}…`);
}

export function formatLines([first, last]: Lines): string {
  return first === last ? String(first) : `${first}-${last}`;
}

export function fileEditor(): TextEditor {
  const editor = window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") {
    throw new Error("Open a saved file first.");
  }
  return editor;
}

/** The cursor's line if nothing is selected. A selection that ends at the start of a line leaves that line out. */
export function selectedLines({ selection: { start, end } }: TextEditor): Lines {
  return [start.line + 1, end.character === 0 && end.line > start.line ? end.line : end.line + 1];
}

/** A folder in the project that a command is meant for: that of the open file, or one that the user picks. */
export async function chooseRoot(): Promise<string | undefined> {
  const file = window.activeTextEditor?.document.uri;
  if (file && workspace.getWorkspaceFolder(file)) {
    return rootOf(file);
  }
  const folders = workspace.workspaceFolders ?? [];
  if (folders.length === 0) {
    return rootOf(fileEditor().document.uri);
  }
  return (folders.length === 1 ? folders[0] : await window.showWorkspaceFolderPick())?.uri.fsPath;
}

/** The server looks upwards from here for the project. */
export function rootOf(file: Uri): string {
  return Uri.joinPath(file, "..").fsPath;
}

export async function reveal(uri: Uri, lines?: Lines | null): Promise<void> {
  if ((await workspace.fs.stat(uri)).type & FileType.Directory) {
    await commands.executeCommand("revealInExplorer", uri);
  } else {
    const selection = lines ? new Range(lines[0] - 1, 0, lines[0] - 1, 0) : undefined;
    await commands.executeCommand("vscode.open", uri, { selection });
  }
}

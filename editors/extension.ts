// Starts `referee lsp` for rule files, and again whenever the setting that names the program changes.

import { basename, resolve } from "node:path";
import { commands, type ExtensionContext, window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import which from "which";

const SETTING = "referee.path";

let client: LanguageClient | undefined;
let lastRestart = Promise.resolve();

export function activate(context: ExtensionContext): void {
  const restartInTurn = () => {
    // The client has told the author of any failure to start.
    lastRestart = lastRestart.then(restart).catch(() => {});
  };
  context.subscriptions.push(
    workspace.onDidChangeConfiguration((event) => event.affectsConfiguration(SETTING) && restartInTurn()),
    workspace.onDidGrantWorkspaceTrust(restartInTurn),
  );
  restartInTurn();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  if (running?.isRunning()) await running.dispose();
}

async function restart(): Promise<void> {
  await deactivate();
  // The setting may name a program inside the folder.
  if (!workspace.isTrusted) return;
  const given = workspace.getConfiguration().get<string>(SETTING) || "referee";
  const folder = workspace.workspaceFolders?.[0]?.uri.fsPath ?? "";
  const command = await which(basename(given) === given ? given : resolve(folder, given), { nothrow: true });
  if (!command) {
    const message = `The program "${given}" was not found. Install Referee, or set ${SETTING} to where it is.`;
    window
      .showErrorMessage(message, "Open settings")
      .then((chosen) => chosen && commands.executeCommand("workbench.action.openSettings", SETTING));
    return;
  }
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "referee-rules" }));
  client = new LanguageClient("referee", "Referee", { command, args: ["lsp"] }, { documentSelector });
  await client.start();
}

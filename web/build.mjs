// Builds the app into referee/app/, and the replay page's script and style into referee/replay/page/.
// Given a folder, it writes under that instead of referee/.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";

const root = process.argv[2] ?? "../referee";
const { dependencies } = JSON.parse(await readFile("package.json", "utf8"));
const shared = {
  bundle: true,
  minify: true,
  charset: "utf8",
  target: ["chrome116", "firefox124", "safari17.4"],
  // The client's sources get this folder's copy of each package, so that none is in the bundle twice.
  alias: Object.fromEntries(Object.keys(dependencies).map((name) => [name, name])),
  loader: { ".html": "copy", ".svg": "copy" },
  logLevel: "warning",
};
const app = ["src/app.tsx", "src/app.css", "src/index.html", "src/icon.svg"];
const { metafile } = await build({ ...shared, entryPoints: app, outdir: join(root, "app"), metafile: true });
await build({ ...shared, entryPoints: ["src/page.tsx", "src/page.css"], outdir: join(root, "replay/page") });

// What `referee translate referee-web` asks a translator for.
const sentences = [...(await readFile("src/text.ts", "utf8")).matchAll(/\btr\(\s*("(?:[^"\\]|\\.)*")/g)];
const messages = new Set(sentences.map(([, literal]) => JSON.parse(literal)));
await writeFile(join(root, "app/messages.json"), `${JSON.stringify([...messages], null, 1)}\n`);

const bundled = Object.keys(metafile.inputs).map((path) => /^node_modules\/((@[^/]+\/)?[^/]+)/.exec(path)?.[1]);
const notices = [];
for (const name of [...new Set(bundled.filter(Boolean))].sort()) {
  const { version, license } = JSON.parse(await readFile(`node_modules/${name}/package.json`, "utf8"));
  const text = await readFile(`node_modules/${name}/LICENSE`, "utf8").catch(() => "");
  notices.push(`${name} ${version}: ${license}\n\n${text}`.trim());
}
await writeFile(join(root, "app/licences.txt"), `${notices.join("\n\n----\n\n")}\n`);

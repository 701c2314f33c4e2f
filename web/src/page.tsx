/** The script of the replay page, which is one file. */
import { render } from "preact";
import { Replay } from "./replay/Replay";

const recording = JSON.parse(document.getElementById("content")?.textContent ?? "");
render(<Replay recording={recording} />, document.body.appendChild(document.createElement("div")));

/** The app that `referee serve --http` serves. All that says which page is wanted is in the address's fragment. */
import { render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { EventPage } from "./events/EventPage";
import { MatchPage } from "./live/MatchPage";
import { joined, linkComplaint, referee, translation } from "./live/server";
import { organiserKey } from "./live/storage";
import { useLoaded } from "./loading";
import { Notice } from "./Notice";
import { Replay } from "./replay/Replay";
import { recordingIn } from "./replay/recording";
import { NewGame } from "./setup/NewGame";
import { t } from "./text";

function route(): URLSearchParams {
  const wanted = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B"));
  const key = wanted.get("key");
  if (key) {
    organiserKey.set(key);
    history.replaceState(null, "", "#new");
  }
  return wanted;
}

function ReplayPage({ token }: { token: string }) {
  const { value, error } = useLoaded(async () => recordingIn(await joined(referee.getReplay({ token }))), token);
  if (value) return <Replay recording={value} prefix={`replay=${token}&`} />;
  return <Notice problem={error ? linkComplaint(error) : undefined}>{t.connecting}</Notice>;
}

function App() {
  const [wanted, setWanted] = useState(route);
  useLayoutEffect(() => addEventListener("hashchange", () => setWanted(route())), []);
  // A link that was pasted from a sentence may have brought its punctuation along.
  const token = (name: string) => /^[\w.-]*[\w-]/.exec(wanted.get(name) ?? "")?.[0];
  const [match, replay, event] = [token("match"), token("replay"), token("event")];
  if (match) return <MatchPage key={match} token={match} />;
  if (replay) return <ReplayPage key={replay} token={replay} />;
  if (event) return <EventPage key={wanted.toString()} token={event} entrant={wanted.get("entrant") ?? ""} />;
  return <NewGame key={wanted.get("key")} />;
}

// If the server cannot be reached, the page says so in English.
const start = () => render(<App />, document.body.appendChild(document.createElement("div")));
translation().then(start, start);

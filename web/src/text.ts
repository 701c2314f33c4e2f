/**
 * Every sentence of the app's own. The words of a game come from its rule files.
 *
 * The build lists each text that is given to `tr` here, for `referee translate referee-web`.
 */
import { filled, Translation } from "./model/translation";

/** The name of the app's catalogues, and the context of their messages. */
export const CATALOGUE = "referee-web";
const CONTEXT = "web";

export let spoken = new Translation("en", []);
export let t = sentences();

/** Makes this the page's language. What is on show is not drawn again. */
export function speak(translation: Translation): Translation {
  spoken = translation;
  t = sentences();
  document.documentElement.lang = translation.language;
  return translation;
}

function tr(message: string, values?: Record<string, string | number>): string {
  return filled(spoken.message(CONTEXT, message) ?? message, values);
}

function sentences() {
  const locale = spoken.language === "en" ? "en-GB" : spoken.language;
  const [number, conjunction] = [new Intl.NumberFormat(locale), new Intl.ListFormat(locale)];
  const many = (count: number) => ({ count: number.format(count) });
  const cards = (count: number) => (count === 1 ? tr("1 card") : tr("{count} cards", many(count)));
  const titled = (title: string, text: string) =>
    title && text ? tr("{title}: {text}", { title, text }) : title || text;
  const atLine = (file: string, line: number) => tr("{file}, line {line}", { file, line });
  const bots = new Map(Object.entries({ random: tr("random"), greedy: tr("greedy"), mcts: tr("mcts") }));
  return {
    // Values and events.
    list: (items: string[]) => conjunction.format(items),
    seat: (seat: number) => tr("Seat {seat}", { seat }),
    namesake: (name: string, seat: number) => tr("{name} ({seat})", { name, seat }),
    unseenCard: tr("a card"),
    nothing: tr("nothing"),
    none: tr("none"),
    yes: tr("yes"),
    no: tr("no"),
    cards,
    titled,
    clauses: (items: string[]) => items.join(tr(", ")),
    listed: (items: string[]) => spoken.listed(items),
    copies: (title: string, count: number) => (count > 1 ? `${title} ×${count}` : title),
    zoneOf: (owner: string, zone: string) => tr("{owner}'s {zone}", { owner, zone }),
    sharedZone: (zone: string) => tr("the {zone}", { zone }),
    move: (title: string, args: string[]) => titled(title, args.join(" → ")),
    moved: (name: string, move: string, what: string) =>
      what
        ? tr("{name} chooses “{move}” with {what}.", { name, move, what })
        : tr("{name} chooses “{move}”.", { name, move }),
    argument: (value: string, parameter: string) => tr("{value} as {parameter}", { value, parameter }),
    go: (cards: string, count: number, from: string, to: string) =>
      count === 1
        ? tr("{card} goes from {from} to {to}.", { card: cards, from, to })
        : tr("{cards} go from {from} to {to}.", { cards, from, to }),
    created: (cards: string, count: number, to: string) =>
      count === 1
        ? tr("{card} is created in {to}.", { card: cards, to })
        : tr("{cards} are created in {to}.", { cards, to }),
    destroyed: (cards: string, count: number, from: string) =>
      count === 1
        ? tr("{card} is destroyed in {from}.", { card: cards, from })
        : tr("{cards} are destroyed in {from}.", { cards, from }),
    effect: (text: string, on: string, source: string, until: string) => {
      let effect = text || tr("An effect");
      if (on) effect = tr("{effect} on {on}", { effect, on });
      if (source) effect = tr("{effect}, from {source}", { effect, source });
      return until ? tr("{effect}, until {until}", { effect, until }) : effect;
    },
    wins: (names: string, count: number) =>
      count === 1 ? tr("{name} wins", { name: names }) : tr("{names} win", { names }),
    youWin: tr("You win!"),
    noWinner: tr("Nobody wins"),
    sharedScore: (score: number) => tr("A shared score of {score}", { score }),
    ended: (outcome: string, reason: string) => tr("{outcome}: {reason}.", { outcome, reason }),
    gameEnded: (outcome: string, reason: string) => tr("{outcome} this game: {reason}.", { outcome, reason }),
    endings: new Map([
      ["resignation", tr("by resignation")],
      ["timeout", tr("on time")],
      ["forfeit", tr("by forfeit")],
      ["aborted", tr("the match was aborted")],
      ["abandoned", tr("the match was abandoned")],
    ]),
    fault: (file: string, line: number, message: string) => titled(atLine(file, line), message),

    // The table.
    table: tr("The table"),
    middle: tr("The middle of the table"),
    partner: (names: string) => tr("with {names}", { names }),
    out: tr("out"),
    winner: tr("winner"),
    deciding: tr("to play"),
    faceDown: tr("face down"),
    legal: tr("can be chosen"),
    pile: (zone: string, count: number) => tr("{zone}, {cards}", { zone, cards: cards(count) }),
    unseen: (count: number) => tr("{cards} that you cannot see", { cards: cards(count) }),
    printed: (value: string) => tr("printed {value}", { value }),
    hinted: (attribute: string) => tr("{attribute}, by the hints", { attribute }),
    lasting: tr("Lasting effects"),
    pending: tr("Waiting to be resolved"),
    die: (sides: number, value: number) => tr("A die of {sides} sides shows {value}", { sides, value }),
    timeLeft: tr("Time left"),
    yourTurn: tr("Your turn"),
    together: tr("Everybody decides in secret."),
    waitingFor: (names: string) => tr("{names} to play", { names }),
    lastMove: tr("The last move"),
    story: tr("Story"),
    earlier: tr("Show earlier moves"),
    later: tr("Show later moves"),
    playBegins: tr("Play begins."),
    decides: (name: string) => tr("{name} decides.", { name }),
    close: tr("Close"),
    language: tr("Language"),
    cancel: tr("Cancel"),

    // The page of rules.
    rules: tr("Rules"),
    houseRules: tr("House rules"),
    changed: (option: string, value: string) => `${option} = ${value}`,
    options: tr("Options"),
    usually: (doc: string, value: string) => tr("{doc} (usually {value})", { doc, value }),
    cardInFull: (facts: string, text: string) => tr("{facts}. {text}", { facts, text }),
    waysToWin: tr("Ways to win"),
    moves: tr("Moves"),
    abilities: tr("Abilities"),
    allCards: tr("Cards"),

    // Choosing a move.
    details: tr("Details"),
    tapLit: tr("Tap what is lit."),
    tapTarget: (moves: string[]) => tr("{moves}: tap a lit target.", { moves: moves.join(" / ") }),
    allMoves: tr("All moves"),
    legalMoves: (count: number) => (count === 1 ? tr("1 legal move") : tr("{count} legal moves", many(count))),
    andMore: (count: number) => tr("and {count} more", many(count)),
    notNow: tr("That has no use in this decision."),
    choose: (move: string) => `${move}…`,
    less: tr("Less"),
    more: tr("More"),
    picked: (count: number, min: number, max: number) =>
      min === max ? tr("{count} of {max}", { count, max }) : tr("{count} of {min} to {max}", { count, min, max }),
    inOrder: tr("Tap them in the order that you want."),
    upTo: (repeats: number) => tr("Each may be taken up to {repeats} times.", { repeats }),
    enough: tr("That is as many as you may pick. Take one back first."),
    fillInOrder: tr("Rest as shown"),
    fillAtRandom: tr("Rest at random"),
    clear: tr("Clear"),
    oneFewer: (title: string) => tr("One fewer of {title}", { title }),
    about: (title: string) => tr("About {title}", { title }),

    // A live match.
    connecting: tr("Connecting…"),
    reconnecting: tr("The connection is lost. Trying again…"),
    badLink: tr("This link does not work here. It may be cut short, or made for another server."),
    takenElsewhere: tr(
      "This seat was first opened in another browser. Open its link there once, so that the cards can be dealt.",
    ),
    unreachable: tr("The server cannot be reached."),
    promiseBroken: tr("its commitment or the seats' hashes have changed since this seat revealed its share"),
    distrust: (reason: string) => tr("The server is not to be trusted: {reason}.", { reason }),
    waiting: tr("Waiting for the players"),
    revealing: tr("Every player's page must be open for the shuffle."),
    notSeated: (names: string) =>
      names
        ? tr("The cards are dealt when all have come. Not here yet: {names}.", { names })
        : tr("The cards are dealt when all have come."),
    links: tr("Links"),
    linksHelp: tr("Send each player their own link. Whoever opens it plays that seat."),
    spectators: tr("Spectators"),
    linkFor: (name: string) => tr("Link for {name}", { name }),
    copy: tr("Copy"),
    copied: tr("Copied"),
    menu: tr("Menu"),
    autoPass: tr("Pass at once when that is my only move"),
    autoPassCost: tr("The others may tell from your speed that you had nothing to play."),
    resign: tr("Resign"),
    resignSure: tr("Yes, give up this match"),
    playOn: tr("Play on"),
    save: tr("Save…"),
    rematch: tr("Rematch"),
    joinRematch: tr("Join the rematch"),
    watchRematch: tr("Watch the rematch"),
    replay: tr("Replay"),
    saveReplay: tr("Save the replay"),
    saveLog: tr("Save the log"),
    saveReceipt: tr("Save my receipt"),
    receiptChecked: tr("✓ Receipt checked"),
    receiptHelp: tr(
      "The server has signed for all that this page was told. With the receipt, an audit can hold it to that.",
    ),

    // A new game.
    newGame: tr("New game"),
    game: tr("Game"),
    ownGame: tr("My own game"),
    ownGameHelp: tr("A rule file that you paste or drop below."),
    ownFile: tr("Your own rule file"),
    ownFileHelp: tr("Paste or drop a house rule, or a whole game."),
    openFile: tr("Open a file"),
    fileTooLarge: (name: string) => tr("{name} is too large for a rule file.", { name }),
    fileIsGood: tr("No mistakes."),
    atLine,
    chosen: (count: number) => tr("{count} chosen", { count }),
    changedCount: (count: number) => tr("{count} changed", { count }),
    seats: tr("Players"),
    whoPlays: (seat: number) => tr("Who plays seat {seat}", { seat }),
    nameOf: (seat: number) => tr("Name for seat {seat}", { seat }),
    me: tr("Me"),
    friend: tr("A friend"),
    bot: (name: string) => tr("Bot: {name}", { name: bots.get(name) ?? name }),
    botName: (name: string) => tr("{name} bot", { name: bots.get(name) ?? name }),
    player: (seat: number) => tr("Player {number}", { number: seat + 1 }),
    clock: tr("Clock"),
    noClock: tr("None"),
    bank: (minutes: number, seconds: number) =>
      tr("{minutes} minutes each, and {seconds} seconds a move", { minutes, seconds }),
    start: tr("Start"),
    organiserKey: tr("Organiser key"),
    keyNeeded: tr("On this server, only the organiser can start a game."),
    keyForUploads: tr("On this server, your own rule file needs the organiser key."),
    useKey: tr("Use this key"),
    yourMatches: tr("Your matches in this browser"),
    date: (time: string) => new Date(time).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" }),

    // Events.
    event: tr("Event"),
    forms: ["", tr("Round robin"), tr("Swiss"), tr("Ladder")],
    phases: ["", tr("open for sign-ups"), tr("running"), tr("closing"), tr("finished")],
    round: (round: number) => tr("round {round}", { round }),
    entrants: (count: number) => (count === 1 ? tr("1 entrant") : tr("{count} entrants", many(count))),
    standings: tr("Standings"),
    columns: {
      rank: "#",
      name: tr("Entrant"),
      points: tr("Points"),
      rating: tr("Rating"),
      record: tr("Won–drawn–lost"),
    },
    withdrawn: tr("not playing"),
    liveMatches: tr("Being played"),
    finishedMatches: tr("Finished"),
    noMatches: tr("None."),
    against: (names: string[]) => names.join(" – "),
    watch: tr("Watch"),
    older: tr("Older matches"),
    newest: tr("Newest matches"),
    saveLedger: tr("Save the ledger"),
    noEntrant: (name: string) => tr("Nobody here is called {name}.", { name }),

    // A replay.
    viewpoint: tr("Viewpoint"),
    allSeeing: tr("All-seeing"),
    spectator: tr("Spectator"),
    first: tr("First move"),
    back: tr("Back"),
    playOrPause: tr("Play or pause"),
    forward: tr("Forward"),
    last: tr("Last move"),
    moveNumber: tr("Move"),
    theStart: tr("The start"),
    theEnd: tr("The end"),
    moveOf: (move: number, moves: number) => tr("Move {move} of {moves}", { move, moves }),
    copyLink: tr("Copy a link to this move"),
    noReplay: tr("Nothing in this log could be replayed."),
    note: (note: string) => tr("Note: {note}", { note }),
    refused: (name: string, attempt: string, why: string) =>
      tr("{name} is refused {attempt}: {why}", { name, attempt: attempt || tr("a move"), why }),
    audit: tr("Audit"),
    valid: tr("✓ Log is valid"),
    invalid: tr("✗ Log is not valid"),
    statuses: { passed: tr("passed"), failed: tr("failed"), not_made: tr("not made") },
    atMove: (move: number) => (move > 0 ? tr("Move {move}", { move }) : tr("Before the first move")),
    afterMove: (move: number) => tr("After move {move}", { move }),
    failedCheck: (check: string) => tr("the check “{check}” fails", { check }),
    finding: (text: string) => tr(text),
    unproven: tr("Still unproven:"),
    signedBy: tr("Key:"),
    matchOf: (id: string, date: string) => [id && tr("Match {id}", { id }), date].filter(Boolean).join(tr(", ")),
    auditNote: tr("This is what the audit found when the page was made. To be sure, run “referee audit” on the log."),
  };
}

// The query in hand. It is kept until the next one, whatever fails, and is asked again when the
// library or the narrowing changes.

import * as api from "./api.js";
import { $, sentence, setStatus } from "./dom.js";
import { showResults, summarise } from "./results.js";
import { follow, library } from "./store.js";

export const TOP = 5;
const MORE = 20;
const HEAVY_BYTES = 8e6; // a larger file is sent again only when the user says so
const NOTHING_HEARD =
  "No tune was heard. Check that the right microphone is on, come closer, and hum for five seconds or more.";

const narrow = $("#narrow");

/** { id, form, name, top, isTimeline } and, once known, { found, revision, confirmed, standing }. */
let query = null;
let turns = 0;

export function say(text, { problem = false, again = false } = {}) {
  setStatus($("#hum-status"), text, { problem });
  $("#again").hidden = !again;
}

export function narrowing() {
  const { words, ...fields } = Object.fromEntries(
    [...new FormData(narrow)].filter(([, text]) => text.trim()),
  );
  return { words, where: Object.entries(fields).map((field) => field.join("=")) };
}

export function forget() {
  turns += 1;
  showResults((query = null));
}

/** `answer` may be a promise of what was found already. */
export async function ask(asked, answer) {
  if (!answer) forget();
  query = { top: TOP, ...asked, id: turns + 1 };
  if (await run({ answer }))
    $(query.isTimeline ? "#timeline" : "#matches li")?.scrollIntoView({ block: "nearest" });
}

async function run({ answer, isQuiet = false } = {}) {
  const [own, turn] = [query, ++turns];
  if (!isQuiet) say("Searching…");
  Object.assign(own, { revision: library.revision, isPending: true });
  const [found, error] = await find(own, answer, turn).then(
    (found) => [found],
    (error) => [null, error],
  );
  if (turn !== turns) return false;
  if (error?.answer?.limit && own.form.file && !own.isTimeline)
    return ask({ ...own, isTimeline: true });
  Object.assign(own, {
    isPending: false,
    isStale: false,
    error,
    found: found ?? (error.status === 409 ? null : own.found),
  });
  showResults(own);
  if (found) say(summarise(own));
  else if (error.status === 422 && error.answer.matches && !own.name)
    say(NOTHING_HEARD, { problem: true });
  else if (!error.isPassing && own.name && error.answer?.matches)
    say(sentence(`${own.name}: ${error.message}`, { capital: false }), { problem: true });
  else if (!error.isPassing) say(sentence(error.message), { problem: true });
  else
    say(`${sentence(error.message)}${own.name ? "" : " Your hum is kept."}`, {
      problem: true,
      again: true,
    });
  return Boolean(found);
}

async function find({ form, top, isTimeline }, answer, turn) {
  if (!isTimeline) return (await answer) || api.search(form, { top, ...narrowing() });
  const percent = (share) => `${Math.round(100 * share)}%`;
  return api.timeline(form.file, ({ sent, done }) => {
    if (turn === turns)
      say(sent < 1 ? `Sending… ${percent(sent)}` : `Naming its songs… ${percent(done)}`);
  });
}

async function keepTrue() {
  const own = query;
  if (own?.confirmed) {
    const { confirmed } = own;
    const { confirmations } = await api.confirmations();
    if (own.confirmed === confirmed)
      own.standing = confirmations.find(({ tune }) => tune === confirmed.tune);
  }
  if (!own || own !== query || own.isPending) return;
  if (own.revision !== library.revision && (own.found || own.error?.status === 409)) {
    if (own.isTimeline || own.form.file?.size > HEAVY_BYTES) own.isStale = true;
    else return run({ isQuiet: true });
  }
  showResults(own);
}

follow($("#view-hum"), keepTrue);

function onNarrowed(event) {
  event.preventDefault();
  const texts = [...new FormData(narrow).values()].filter((text) => text.trim());
  $("#narrowed").textContent = texts.length
    ? `Only: ${texts.join(", ")}`
    : "Narrow by words, artist or year";
  if (query && !query.isTimeline) run();
}

narrow.addEventListener("change", onNarrowed);
narrow.addEventListener("submit", onNarrowed);
narrow.addEventListener("reset", (event) => setTimeout(onNarrowed, 0, event));
$("#again").addEventListener("click", () => run());
$("#stale button").addEventListener("click", () => run());
$("#each-song").addEventListener("click", () =>
  ask({ form: query.form, name: query.name, isTimeline: true }),
);
$("#more").addEventListener("click", async () => {
  const shown = $("#matches").children.length;
  query.top = query.found.matches.length + MORE;
  if (await run()) $("#matches").children[shown]?.querySelector("a").focus();
});

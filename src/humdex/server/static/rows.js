// A song as a row of a list.

import { actionButton, removed } from "./actions.js";
import * as api from "./api.js";
import { clock, described, h, plural, sentence, songLink } from "./dom.js";
import { playButton } from "./player.js";

export const KINDS = { recording: "recording", score: "score", pitch: "pitch track", hum: "hum" };

export function songRow(song, ...more) {
  const { artist, year, kind, duration, versions } = song;
  const others = versions?.length > 1 && plural(versions.length, "version");
  const text = described(songLink(song), artist, year, KINDS[kind], clock(duration), others);
  return h("li", {}, playButton(song), text, ...more);
}

export function removeButton({ tune, title }) {
  const remove = () => removed(api.removeSong(tune), sentence(`Removed ${title}`));
  return actionButton(
    { class: "link", "aria-label": `Remove ${title}` },
    "Remove",
    "Not removed",
    remove,
  );
}

// The library: find, play, add and remove songs, and see what was skipped or removed.

import { actionButton, restored } from "./actions.js";
import * as api from "./api.js";
import { $, described, fileName, h, onFilesChosen, plural, showList } from "./dom.js";
import { removeButton, songRow } from "./rows.js";
import { follow } from "./store.js";
import { upload } from "./upload.js";

const PAGE = 50;
const MOST_AT_ONCE = 1000;
const SKIPPED_SHOWN = 500;
const IS_PATH = /^([/\\]|[A-Z]:\\)/; // as the name of a song without tags is, and "AC/DC - T.N.T." is not

const view = $("#view-library");
const refused = []; // uploads that the server did not keep, and so does not list
let wanted = PAGE;

export function takeFiles(files) {
  upload(files, (skipped) => {
    refused.unshift(...skipped.filter((problem) => !problem.number));
    if (skipped.length) $("#skipped").open = true;
    refreshSkipped();
  });
}

/** Always from the top, so that the list is the library's at one time. */
async function loadSongs() {
  const filter = { q: $("#filter").value, words: $("#filter-words").value };
  const all = { songs: [], next: null, isFiltered: Boolean(filter.q || filter.words) };
  do {
    const limit = Math.min(wanted - all.songs.length, MOST_AT_ONCE);
    const { songs, total, next } = await api.songs({ ...filter, limit, after: all.next });
    Object.assign(all, { songs: [...all.songs, ...songs], total, next });
  } while (all.next && all.songs.length < wanted);
  return all;
}

const refreshSongs = follow(view, loadSongs, ({ songs, total, next, isFiltered }) => {
  showList($("#songs"), songs, (song) => songRow(song, removeButton(song)));
  $("#song-count").textContent = total || isFiltered ? plural(total, "song") : "No songs yet";
  $("#more-songs").hidden = !next;
});

const refreshSkipped = follow(view, api.skipped, ({ skipped }) => {
  const problems = [...refused, ...skipped];
  const rest =
    problems.length > SKIPPED_SHOWN ? [{ name: "“humdex list --skipped” has the rest." }] : [];
  const row = ({ name, number, reason }) =>
    h("li", {}, described(name, number && `tune ${number}`, reason));
  showFolded(
    $("#skipped"),
    "skipped",
    problems.length,
    [...problems.slice(0, SKIPPED_SHOWN), ...rest],
    row,
  );
});

follow(view, api.trash, ({ removals }) => {
  showFolded(
    $("#trash"),
    "removed in the last hour",
    removals.length,
    removals,
    ({ id, songs, paths }) => {
      const name = songs.map((song) => (IS_PATH.test(song) ? fileName(song) : song)).join(", ");
      const attributes = { class: "link", "aria-label": `Put back ${name}` };
      const button = actionButton(attributes, "Put back", "Not put back", () => restored(id));
      return h(
        "li",
        {},
        described(name, paths.length ? plural(paths.length, "file") : "a hum"),
        button,
      );
    },
  );
});

function showFolded(details, what, count, items, row) {
  details.hidden = !count;
  details.querySelector("summary").textContent = `${count.toLocaleString("en")} ${what}`;
  showList(details.querySelector("ul"), items, row);
}

const withPaths = (files) =>
  takeFiles(files.map((file) => ({ file, path: file.webkitRelativePath || file.name })));
onFilesChosen($("#choose-songs"), $("#song-files"), withPaths);
onFilesChosen($("#choose-folder"), $("#song-folder"), withPaths);
$("#filters").addEventListener("input", () => {
  wanted = PAGE;
  refreshSongs();
});
$("#more-songs").addEventListener("click", async () => {
  const shown = $("#songs").children.length;
  wanted = shown + PAGE;
  await refreshSongs();
  $("#songs").children[shown]?.querySelector("button").focus();
});

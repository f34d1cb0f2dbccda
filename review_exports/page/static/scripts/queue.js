"use strict";
// The list of items, its filter, and the progress made.

const queueRows = new Map();

function passesFilter(entry) {
  const { value } = byId("filter");
  if (value === "undecided") return !isDecided(entry);
  return value === "all" || value === entry.task;
}

function showQueue() {
  const { entries } = session.batch;
  const tasks = [...new Set(entries.map((entry) => entry.task))].sort();
  fill(
    byId("filter"),
    new Option("All items, least certain first", "all"),
    new Option("Not decided", "undecided"),
    tasks.length > 1 && tasks.map((task) => new Option(taskName(task), task)),
  );
  for (const entry of entries) {
    // The arrow keys walk the list, so Tab need not stop at thousands of rows.
    const row = element(
      "button",
      { tabIndex: -1, onclick: () => mayLeave() && goTo(entry) },
      element("strong", {}, taskName(entry.task)),
      element("span", { dir: "auto" }, entry.subject ? `${entry.subject} · ${entry.title}` : entry.title),
    );
    queueRows.set(entry, row);
    refreshRow(entry);
  }
  fill(byId("queue"), [...queueRows.values()]);
  byId("filter").onchange = applyFilter;
}

function applyFilter() {
  for (const entry of session.batch.entries) refreshRow(entry);
  const first = session.batch.entries.find(passesFilter);
  if (first && !passesFilter(session.entry) && mayLeave()) goTo(first);
}

function refreshRow(entry) {
  const { state, draft } = session.store.record(entry);
  Object.assign(queueRows.get(entry), {
    className: draft.sensitive ? `${state} flagged` : state,
    title: STATE_NAMES[state],
    hidden: !passesFilter(entry),
  });
}

function showPosition() {
  byId("queue").querySelector("[aria-current]")?.removeAttribute("aria-current");
  const row = queueRows.get(session.entry);
  row.setAttribute("aria-current", "true");
  row.scrollIntoView({ block: "nearest" });
}

function refreshProgress() {
  const { batch, store } = session;
  const [done, all] = [batch.entries.filter(isDecided).length, batch.entries.length];
  Object.assign(byId("progress"), { max: all, value: done });
  byId("count").textContent = `${done.toLocaleString("en")} of ${all.toLocaleString("en")} decided`;
  byId("unsaved").textContent = unsavedCount() || "";
  byId("undo").disabled = !store.canUndo;
  byId("not-kept").hidden = store.isKept;
}

"use strict";
// Starts the page.

function connectButtons() {
  const onCard = (action) => () => session.card && action();
  const actions = {
    save,
    undo,
    help: showHelp,
    reviewer: () => askName(),
    theme: switchTheme,
    next: () => move(1),
    previous: () => move(-1),
    play: onCard(togglePlay),
    accept: onCard(() => decide("accept")),
    reject: onCard(() => decide("reject")),
    sensitive: toggleSensitive,
    "add-event": () => addEvent(),
    "add-question": writeQuestion,
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  byId("speed").onchange = () => changeSpeed(0);
  byId("whole").ontoggle = showWholeTranscript;

  // After the mouse has used a control, Space must play, not press that control again.
  const release = () => byId("card").focus({ preventScroll: true });
  byId("app").addEventListener("click", ({ detail }) => {
    if (detail && document.activeElement.matches("#app :is(button, summary, [type=checkbox])")) release();
  });
  byId("app").addEventListener("change", ({ target }) => target.matches("select, [type=checkbox]") && release());
}

function switchTheme() {
  const { style } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || system) === "dark" ? "light" : "dark";
  session.store.write("theme", style.colorScheme);
}

async function start() {
  const batch = await loadData("batch");
  if (!batch.entries.length) throw new Error("This export holds nothing to review.");
  const store = new Store(batch, (entry) => {
    drawQueue();
    refreshProgress();
    if (entry === session.entry) refreshCard();
  });
  const player = new Player({
    onstart: ({ excerpt }) => focusExcerpt(excerpt),
    ontime: showTime,
    onstate() {
      byId("play").firstChild.textContent = player.isPlaying ? "Pause " : "Play ";
      showCurrentExcerpt();
    },
  });
  Object.assign(session, { batch, store, player });

  document.documentElement.style.colorScheme = store.read("theme") ?? "";
  if (batch.adjudication) byId("purpose").textContent = "adjudication";
  byId("unopened").hidden = true;
  byId("app").hidden = false;
  connectButtons();
  connectTextFields();
  addEventListener("keydown", pressKey);
  addEventListener("resize", refreshCard);
  addEventListener("beforeunload", (event) => {
    const wouldLose = document.querySelector("dialog[open] input") || (!store.isKept && unsavedCount());
    if (wouldLose) event.preventDefault();
  });
  showReviewer();
  showQueue();
  const position = store.read("position");
  await goTo(batch.entries.find((entry) => entry.id === position) ?? batch.entries[0], { play: false });
  refreshProgress();
}

start().catch((error) => Object.assign(byId("unopened"), { textContent: error.message, hidden: false }));

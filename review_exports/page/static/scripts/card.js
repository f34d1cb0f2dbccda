"use strict";
// The item on screen: built once on arrival, and refreshed after every change.

const STATE_NAMES = {
  open: "Not decided",
  unfinished: "Changed, not yet accepted",
  accepted: "Accepted",
  corrected: "Accepted with corrections",
  rejected: "Rejected",
};

const taskName = (task) => task[0].toUpperCase() + task.slice(1).replaceAll("_", " ");

let refreshAnswer;

function showCard() {
  const { card, entry } = session;
  byId("card").focus({ preventScroll: true });
  byId("card").dataset.form = card.form;
  byId("task").textContent = taskName(entry.task) + (card.subject ? `: ${card.subject}` : "");
  byId("title").textContent = entry.title;
  byId("length").textContent = clock(card.duration_ms, 0);
  byId("why").textContent = card.why;
  closeWholeTranscript();
  byId("toolbar").hidden = !card.excerpts.length && !card.transcript;
  showExcerpts();
  showEarlier();
  fill(byId("answer"));
  refreshAnswer = PANELS[card.form](byId("answer"));
  refreshCard();
  for (const column of [byId("card"), ...byId("card").children]) column.scrollTop = 0;
}

function refreshCard() {
  const { card, draft, entry, store } = session;
  if (!card) return;
  const { state } = store.record(entry);
  Object.assign(byId("state"), { textContent: STATE_NAMES[state], className: state });
  const isCorrected = ["corrected", "unfinished"].includes(state);
  byId("accept-label").textContent = isCorrected ? "Accept corrected" : "Accept";
  byId("sensitive").ariaPressed = String(Boolean(draft.sensitive));
  showText(byId("question"), draft.question?.trim() ? draft.question : card.question);
  showText(byId("note"), draft.note ?? "");
  // A keystroke in a text field changes no span, and a card may have hundreds.
  if (document.activeElement.matches("textarea")) return;
  keepingFocus(() => {
    showTools();
    refreshExcerpts();
    refreshAnswer();
    showChanges();
  });
}

function showText(area, text) {
  if (document.activeElement !== area) area.value = text;
  area.style.height = "auto";
  area.style.height = `${area.scrollHeight + 2}px`;
}

/** Rebuilt buttons hand the keyboard's focus to those that take their place. */
function keepingFocus(rebuild) {
  const focused = document.activeElement;
  const buttons = () => [...byId("card").querySelectorAll("button")];
  const place = focused.matches("button") ? buttons().indexOf(focused) : -1;
  const byKeyboard = focused.matches(":focus-visible");
  rebuild();
  if (!focused.isConnected) ((byKeyboard && buttons()[place]) || byId("card")).focus({ preventScroll: true });
}

function toggleSensitive() {
  const sensitive = !session.draft.sensitive;
  const message = sensitive ? "Flagged: the whole recording will leave every task." : "Flag lifted.";
  change({ ...session.draft, sensitive }, { message });
}

function connectTextFields() {
  for (const name of ["question", "note"]) {
    byId(name).oninput = ({ target }) => change({ ...session.draft, [name]: target.value }, { typedIn: name });
  }
  byId("question").onblur = ({ target }) => {
    if (!target.value.trim() && session.card) showText(target, session.card.question);
  };
}

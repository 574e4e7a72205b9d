// Sends what the user does to the server, and shows the HTML that comes back. Every decision is the server's.
const token = new URLSearchParams(location.search).get("token");
const grid = one("#cards");
let listing = { view: "teach" };
let passed = [];  // The images of this listing that were shown before those in view.
let sending = Promise.resolve();  // Changes go one at a time, so that they arrive in order.
let unsent = 0;
let isWaiting = true;  // Whether the images in view are to be replaced once the ranking is up to date.
let turn = 0;  // Rises with each mark and each listing, so that a reply that they have outdated is dropped.

async function call(route, body = {}) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/${route}?token=${token}`, request).catch(() => null);
  if (!response || response.status === 403)
    throw new Error("This page has lost vlp-asp teach. Start it again, and open the address that it prints.");
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

function complain(error) {
  one("#trouble").hidden = !error;
  one("#trouble").textContent = error?.message;
}

/** Gives the server's reply, or nothing if the change failed. */
function change(route, body) {
  unsent++;
  turn++;
  sending = sending.then(() => call(route, body)).then(reply => (complain(null), reply), complain);
  return sending.finally(() => { unsent--; });
}

const numbersInView = () => all(".card", grid).map(card => Number(card.dataset.number));
const parsed = html => document.createRange().createContextualFragment(html);

async function list(wanted = listing, skip = []) {
  [listing, passed] = [wanted, skip];
  const own = ++turn;
  await sending;
  const reply = await call("cards", { ...listing, skip }).catch(complain);
  if (!reply || own !== turn) return;
  const hadFocus = grid.contains(document.activeElement) || document.activeElement === document.body;
  grid.replaceChildren(parsed(reply.cards));
  grid.dataset.view = listing.view;
  one("#count").textContent = reply.caption;
  one("#more").disabled = !reply.has_more;
  one("#back").hidden = Boolean(one(`nav [data-view=${listing.view}]`));
  if (listing.view !== "search") one("#search").value = "";
  showChoice();
  one("main").scrollTop = 0;
  scrollTo(0, 0);
  if (viewer.open) viewer.close();
  if (hadFocus) one(".open", grid)?.focus({ preventScroll: true });
}

function showChoice() {
  for (const button of all("nav [data-view]")) button.setAttribute("aria-pressed", button.dataset.view === listing.view);
  for (const button of all("[data-test]"))
    button.setAttribute("aria-pressed", listing.view === "test" && Number(button.dataset.test) === listing.number);
}

const more = () => one("#more").disabled || list(listing, [...passed, ...numbersInView()]);

/** The images stay where they are, under the user's hand, and only what is said of them changes. */
async function refreshCards() {
  const own = turn;
  const reply = await call("cards", { view: "these", numbers: numbersInView() });
  if (own !== turn || unsent) return;
  for (const fresh of all(".card", parsed(reply.cards))) {
    const card = cardOf(fresh.dataset.number);
    if (!card) continue;
    card.className = fresh.className;
    for (const part of [".answer", "template"]) one(part, card).replaceWith(one(part, fresh));
    showMark(card.dataset.number, one("[data-mark][aria-pressed=true]", fresh)?.dataset.mark);
  }
}

function showMark(number, label) {
  const template = cardOf(number) && one("template", cardOf(number)).content;
  for (const button of [...all(`[data-number="${number}"] [data-mark]`), ...template ? all("[data-mark]", template) : []])
    button.setAttribute("aria-pressed", button.dataset.mark === label);
}

async function mark(number, label) {
  showMark(number, label);
  isWaiting = false;
  const reply = await change("label", { number: Number(number), label: label ? label === "true" : null });
  if (!reply) return showMark(number, undefined), refreshCards().catch(complain);
  const isDone = all(".card", grid).every(card => one("[data-mark][aria-pressed=true]", card));
  if (!unsent && (reply.is_first_hint || isDone && ["teach", "unsure"].includes(listing.view))) listWhenRanked();
}

function listWhenRanked(wanted = listing) {
  listing = wanted;
  isWaiting = true;
  update().catch(complain);
}

async function undo() {
  isWaiting = false;
  const reply = await change("undo");
  if (!reply) return;
  one("#describe").elements.text.value = reply.description;
  if (reply.number === null) return listWhenRanked();
  if (!cardOf(reply.number)) await list({ ...listing, first: reply.number }, passed);
  delete listing.first;
  await refreshCards();
  one(`#image-${reply.number} .open`)?.focus();
}

const parts = {};
let version = -1;

/** With `after`, waits until the server has something newer. */
async function update(after = null) {
  const reply = await call("state", { after });
  if (reply.version < version) return;
  version = reply.version;
  for (const [id, html] of Object.entries(reply.parts)) {
    if (parts[id] === html) continue;
    const element = document.getElementById(id);
    const focused = all("button, a, summary", element).indexOf(document.activeElement);
    const opened = all("details", element).map(details => details.open);
    element.innerHTML = parts[id] = html;
    all("details", element).forEach((details, place) => { details.open = opened[place]; });
    if (focused >= 0) (all("button, a, summary", element)[focused] ?? one("#add input")).focus({ preventScroll: true });
  }
  showChoice();
  one("#undo").disabled = !reply.can_undo;
  document.body.dataset.settled = reply.is_ranked && !reply.is_embedding;
  if (unsent) return;
  if (isWaiting && reply.is_ranked || !grid.children.length) {
    isWaiting = !reply.is_ranked;
    await list(listing, passed);
  } else await refreshCards();
}

async function follow() {
  await list();
  for (;;) {
    await update(version).catch(error => (complain(error), new Promise(done => setTimeout(done, 3000))));
  }
}

async function open(number) {
  if (!cardOf(number)) await list({ view: "these", numbers: [Number(number)] });
  enlarge(cardOf(number));
  one("img", viewer).src += "&large=1";
}

function move(card, by) {
  const cards = all(".card", grid);
  const next = cards[cards.indexOf(card) + by];
  if (next) one(".open", next).focus();
}

function press(event) {
  if (event.altKey || event.target.matches("input:not([type=checkbox])")) return;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey ? key === "z" : key === "u") return undo();
  if (event.ctrlKey || event.metaKey) return;
  if (key === "m") return more();
  const card = viewer.open ? cardOf(viewer.dataset.number) : event.target.closest(".card");
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const by = { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns }[key];
  if (!card) return (by || key === "y" || key === "n") && !event.target.closest("aside") && one(".open", grid)?.focus();
  if (key === "s") list({ view: "similar", number: Number(card.dataset.number) });
  if ((key === "y" || key === "n") && !event.repeat) {
    mark(card.dataset.number, String(key === "y"));
    viewer.open ? step(1) : move(card, 1);
  }
  if (by && !viewer.open) {
    event.preventDefault();
    move(card, by);
  }
}

const numberOf = element => element.closest("[data-number]").dataset.number;
document.addEventListener("keydown", press);
viewer.addEventListener("step", event => open(event.detail));
viewer.addEventListener("close", () => one(`#image-${viewer.dataset.number} .open`)?.focus());
on("click", "[data-mark]", button =>
  mark(numberOf(button), button.getAttribute("aria-pressed") === "true" ? undefined : button.dataset.mark));
on("click", "[data-open]", (element, event) => (event.preventDefault(), open(element.dataset.open)));
on("click", "[data-similar]", button => list({ view: "similar", number: Number(numberOf(button)) }));
on("click", "nav [data-view]", button => list({ view: button.dataset.view }));
on("click", "[data-test]", button => list({ view: "test", number: Number(button.dataset.test) }));
on("click", "#back", () => list({ view: "teach" }));
on("click", "#more", more);
on("click", "#undo", undo);
on("input", "#search", box => list(box.value ? { view: "search", text: box.value } : { view: "teach" }));
on("click", "[data-action]", button => change(button.dataset.action, { text: button.dataset.word }));
on("submit", "#add", async (form, event) => {
  event.preventDefault();
  if (form.elements.word.value.trim() && await change("add", { text: form.elements.word.value })) form.reset();
});
on("submit", "#describe", async (form, event) => {
  event.preventDefault();
  if (!await change("describe", { text: form.elements.text.value })) return;
  document.activeElement.blur();
  passed = [];
  listWhenRanked({ view: "teach" });
});
on("click", "[data-export]", async button => {
  one("#exported").textContent = "Writing…";
  one("#exported").textContent = (await change(`export/${button.dataset.export}`))?.message ?? "";
});
follow();

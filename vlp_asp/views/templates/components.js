// What the report and the teaching page share: the enlarged image, hiding boxes, and copying.
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Calls `act` with the element that matches, also if it is added to the page later. */
function on(type, selector, act) {
  document.addEventListener(type, event => {
    const element = event.target.closest?.(selector);
    if (element) act(element, event);
  });
}

const viewer = one("#viewer");

/** Shows a card's picture, large, beside what its template holds. */
function enlarge(card) {
  const picture = one(".picture", card)?.cloneNode(true);
  viewer.dataset.number = card.dataset.number;
  one("#viewer-name").textContent = one(".name", card).textContent;
  one("#viewer-body").replaceChildren(...picture ? [picture] : [], one("template", card).content.cloneNode(true));
  one("#viewer-boxes").hidden = !one("img + svg", viewer);
  if (!viewer.open) viewer.showModal();
}

const cardOf = number => one(`#image-${number}`);

function step(by) {
  const cards = all(".card:not([hidden])");
  const next = cards[cards.indexOf(cardOf(viewer.dataset.number)) + by];
  if (next) viewer.dispatchEvent(new CustomEvent("step", { detail: next.dataset.number }));
}

function point(element) {
  for (const other of all("[data-fact]", viewer))
    other.classList.toggle("pointed", other.dataset.fact === element.dataset.fact);
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {  // A notebook's frame may not use the clipboard.
    getSelection().selectAllChildren(source);
    button.textContent = "Press Ctrl+C";
  }
  setTimeout(() => { button.textContent = "Copy"; }, 2500);
}

on("click", "[data-step]", button => step(Number(button.dataset.step)));
on("click", "[data-close]", () => viewer.close());
on("click", "[data-copy]", copy);
on("mouseover", "#viewer [data-fact]", point);
on("focusin", "#viewer [data-fact]", point);
on("change", "[data-boxes]", box => {
  document.body.classList.toggle("no-boxes", !box.checked);
  for (const other of all("[data-boxes]")) other.checked = box.checked;
});
viewer.addEventListener("keydown", event => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (by) step(by);
});

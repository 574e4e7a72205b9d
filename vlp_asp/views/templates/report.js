// Filters for the report's cards. Each control is named after the data attribute that it reads.
const filters = one("#filters");

function filter() {
  const { name, test, ...exact } = Object.fromEntries(new FormData(filters));
  const [picked, value] = test.split(":");
  const cards = all(".card");
  for (const card of cards)
    card.hidden = !one(".name", card).textContent.toLowerCase().includes(name.trim().toLowerCase())
      || Object.entries(exact).some(([key, wanted]) => wanted && card.dataset[key] !== wanted)
      || Boolean(test) && card.dataset.tests[picked] !== value;
  for (const box of all(".box.marked"))
    box.classList.toggle("dimmed", Boolean(test) && !box.dataset.tests.split(" ").includes(picked));
  for (const button of all("[data-test]")) button.setAttribute("aria-pressed", test === `${button.dataset.test}:1`);
  const count = cards.filter(card => !card.hidden).length;
  one("#count").textContent = `Showing ${count.toLocaleString("en")} of ${cards.length.toLocaleString("en")}`;
  one("#show-all").hidden = ![name, test, ...Object.values(exact)].some(Boolean);
}

function showAll() {
  filters.reset();
  filter();
  one("#images").focus();
}

on("input", "#filters", filter);
on("submit", "#filters", (_, event) => event.preventDefault());
on("click", "#show-all", showAll);
on("click", "[data-test]", button => {
  const wasPicked = button.getAttribute("aria-pressed") === "true";
  filters.reset();
  filters.elements.test.value = wasPicked ? "" : `${button.dataset.test}:1`;
  filter();
  if (wasPicked) return;
  one("#images").scrollIntoView();
  one("#images").focus();
});
on("click", "[data-open]", (element, event) => {
  event.preventDefault();
  enlarge(cardOf(element.dataset.open));
});
on("click", "#to-top", (_, event) => {
  event.preventDefault();
  one("h1").focus();
  scrollTo(0, 0);
});
viewer.addEventListener("step", event => enlarge(cardOf(event.detail)));
addEventListener("pageshow", filter);

// The file holds no absolute path. But while it lies where it was written, its address tells where the command ran.
const again = one("[data-way-down]");
const here = location.protocol === "file:" ? decodeURIComponent(location.pathname) : "";
if (again && here.endsWith(`/${again.dataset.wayDown}`)) {
  const folder = here.slice(0, -again.dataset.wayDown.length).replace(/^\/(?=[A-Za-z]:)/, "");
  one("#command").prepend(`cd '${folder.replaceAll("'", "'\\''")}' && `);
  one("#where").hidden = true;
}

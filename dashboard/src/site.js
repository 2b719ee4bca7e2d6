// @ts-check
// The pages are whole without this. It adds the filter, the sorting and the copy buttons.

/** The address holds the filter and the order, so both survive a reload and Back. */
class FindingsList {
  /** @param {HTMLFormElement} form @param {HTMLTableElement} table */
  constructor(form, table) {
    this.form = form;
    this.body = table.tBodies[0];
    /** In the order in which the page came. */
    this.rows = [...this.body.rows];
    this.headings = [...table.querySelectorAll("th")];
    /** The field that last changed the address. Typing on in it adds no step to the history. */
    this.lastField = "";

    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("input", (event) => {
      const field = /** @type {HTMLInputElement} */ (event.target);
      this.set(field.name, field.value, field.type === "search" && this.lastField === field.name);
    });
    for (const heading of this.headings) this.makeSortable(heading);
    addEventListener("popstate", () => {
      this.lastField = "";
      this.show();
    });
    // A browser fills the fields again after Back, and later than this script runs.
    addEventListener("pageshow", () => this.show());
    this.show();
  }

  /** @param {HTMLTableCellElement} heading */
  makeSortable(heading) {
    const column = heading.dataset.column ?? "";
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    // The first click puts the greatest number first, and any text in its alphabet's order.
    const [first, second] = heading.classList.contains("number") ? [`-${column}`, column] : [column, `-${column}`];
    button.addEventListener("click", () => {
      this.set("sort", new URLSearchParams(location.search).get("sort") === first ? second : first, false);
    });
  }

  /** @param {string} name @param {string} value @param {boolean} replaces */
  set(name, value, replaces) {
    const address = new URL(location.href);
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
    if (replaces) history.replaceState(null, "", address);
    else history.pushState(null, "", address);
    this.lastField = name;
    this.show();
  }

  show() {
    const query = new URLSearchParams(location.search);
    const fields = [.../** @type {NodeListOf<HTMLInputElement>} */ (this.form.querySelectorAll("input, select"))];
    for (const field of fields) {
      const value = query.get(field.name) ?? "";
      if (field.value !== value) field.value = value;
    }
    const words = (query.get("q") ?? "").toLowerCase().split(/\s+/);
    const choices = fields.filter((field) => field.name !== "q" && query.get(field.name));
    for (const row of this.rows) {
      const text = (row.dataset.text ?? "").toLowerCase();
      const isChosen = choices.every((field) => row.dataset[field.name] === query.get(field.name));
      row.hidden = !isChosen || !words.every((word) => text.includes(word));
    }
    const shown = this.rows.filter((row) => !row.hidden).length;
    this.form.querySelector("output")?.replaceChildren(`${shown} of ${this.rows.length} findings`);
    this.sort(query.get("sort") ?? "");
  }

  /** @param {string} order A column's name, with a minus before it for a descending order. */
  sort(order) {
    const isDescending = order.startsWith("-");
    const column = this.headings.findIndex((heading) => heading.dataset.column === order.replace(/^-/, ""));
    for (const [position, heading] of this.headings.entries()) {
      if (position === column) heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
      else heading.removeAttribute("aria-sort");
    }
    const rows = [...this.rows];
    if (column >= 0) {
      const collator = new Intl.Collator("en", { numeric: this.headings[column].dataset.column !== "id" });
      /** @param {HTMLTableRowElement} row */
      const key = (row) => row.cells[column].textContent ?? "";
      rows.sort((one, other) => collator.compare(key(one), key(other)) * (isDescending ? -1 : 1));
    }
    if (rows.some((row, position) => row !== this.body.rows[position])) this.body.replaceChildren(...rows);
  }
}

const form = document.forms.namedItem("filter");
const table = document.querySelector("table");
if (form && table) new FindingsList(form, table);

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.nextElementSibling?.textContent ?? "");
    button.textContent = "Copied";
  });
}

// A long listing scrolls by itself, and starts at its marked line.
for (const mark of document.querySelectorAll(".source mark")) {
  const box = mark.closest(".source");
  if (box) box.scrollTop = mark.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 2;
}

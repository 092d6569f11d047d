// Search and sorting for the table. It only reads text and moves rows; the page is whole without it.
const table = document.getElementById("items");
const search = document.getElementById("search");
const body = table.tBodies[0];
const rows = [...body.rows];
const headings = [...table.tHead.rows[0].cells];

search.hidden = false;
search.addEventListener("input", () => {
  const wanted = search.value.trim().toLowerCase();
  for (const row of rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
});

function sortBy(column) {
  const usual = column === 0 ? "ascending" : "descending";
  const opposite = column === 0 ? "descending" : "ascending";
  const order = headings[column].ariaSort === usual ? opposite : usual;
  for (const heading of headings) heading.ariaSort = null;
  headings[column].ariaSort = order;

  const text = (row) => row.cells[column].textContent;
  const number = (row) => parseFloat(text(row).replaceAll(",", "")) || 0;
  const compare = (a, b) => (column === 0 ? text(a).localeCompare(text(b)) : number(a) - number(b));
  body.replaceChildren(...[...rows].sort((a, b) => (order === "ascending" ? compare(a, b) : compare(b, a))));
}

headings.forEach((heading, column) => {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(column));
  heading.append(button);
});

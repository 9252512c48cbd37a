"use strict";
const collator = new Intl.Collator("en", { numeric: true });

// Each record is a tbody, so that its hidden detail moves with it. Blanks go last either way.
function sortBy(head) {
  const table = head.closest("table");
  const numbers = "numbers" in head.dataset;
  const was = head.getAttribute("aria-sort");
  const down = was ? was === "ascending" : numbers;
  for (const other of head.parentElement.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", down ? "descending" : "ascending");
  const records = [...table.tBodies].map((body) => {
    const cell = body.rows[0].cells[head.cellIndex];
    return { body, key: cell.dataset.key ?? cell.textContent.trim() };
  });
  records.sort((a, b) => {
    if (!a.key || !b.key) return !a.key - !b.key;
    return (numbers ? a.key - b.key : collator.compare(a.key, b.key)) * (down ? -1 : 1);
  });
  table.append(...records.map((record) => record.body));
}

// Only the script folds a table, so that without it every row shows.
for (const button of document.querySelectorAll(".unfold")) {
  button.parentElement.classList.add("folded");
  button.hidden = false;
}

document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[href^='#']");
  const question = link && document.querySelector(link.hash).closest("details");
  if (question) question.open = true;
  const button = target.closest("button");
  if (button?.closest("thead")) {
    sortBy(button.parentElement);
  } else if (button?.matches(".unfold")) {
    button.parentElement.classList.remove("folded");
    button.hidden = true;
  } else if (button) {
    const detail = button.closest("tr").nextElementSibling;
    detail.hidden = !detail.hidden;
    button.setAttribute("aria-expanded", !detail.hidden);
  }
});

addEventListener("beforeprint", () => {
  for (const question of document.querySelectorAll(".question")) question.open = true;
});

// The findings are in the page already. This filters them, and sizes their pictures.

const findingCards = [...document.querySelectorAll(".finding")];
const severityBoxes = [...document.getElementsByName("severity")];

function filterFindings() {
  const shown = severityBoxes.filter((box) => box.checked).map((box) => box.value);
  for (const card of findingCards) {
    const words = [...card.querySelectorAll(":scope > :not(details, figure)")].map((part) => part.textContent).join(" ");
    card.hidden = !shown.includes(card.dataset.severity) || !matches(words, byId("finding-filter").value);
  }
  const count = findingCards.filter((card) => !card.hidden).length;
  byId("finding-count").textContent = count < findingCards.length ? `${count} of ${findingCards.length} shown` : "";
}

function showFinding(number) {
  const card = findingCards[number];
  if (!card) return;
  if (card.hidden) {
    byId("finding-filter").value = "";
    for (const box of severityBoxes) box.checked = true;
    filterFindings();
  }
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
}

byId("findings").addEventListener("input", filterFindings);
for (const picture of document.querySelectorAll(".tile .picture")) {
  placeStill(picture, +picture.dataset.width, +picture.dataset.height, +picture.dataset.side);
}

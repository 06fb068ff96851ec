// Moves through the results by keyboard, and unfolds the filters or a file's properties where there is room.

const box = document.querySelector("input[type=search]");
const hits = [...document.querySelectorAll(".hit")];
const side = document.querySelector("details.side");

if (side) {
  const wide = matchMedia("(min-width: 52rem)");
  const fit = () => (side.open = wide.matches);
  wide.addEventListener("change", fit);
  fit();
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// After scrolling, it goes on from what is in view, and not from where the focus was left.
function nextPlace(step) {
  const focused = document.activeElement.closest(".hit") ?? (document.activeElement === box ? box : null);
  if (focused && isInView(focused)) return hits.indexOf(focused) + step;
  const isWhole = (hit) => hit.getBoundingClientRect().top >= 0 && isInView(hit);
  const place = step > 0 ? hits.findIndex(isWhole) : hits.findLastIndex(isWhole);
  return place < 0 ? hits.findLastIndex(isInView) : place;
}

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!box || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "/" && !isTyping) {
    box.focus();
    box.select();
  } else if (step && hits.length && (!isTyping || event.target === box)) {
    const place = nextPlace(step);
    if (place >= hits.length || place < -1) return;
    (place < 0 ? box : hits[place].querySelector("h2 a")).focus({ preventScroll: place >= 0 });
    hits[place]?.scrollIntoView({ block: "nearest" });
  } else {
    return;
  }
  event.preventDefault();
});

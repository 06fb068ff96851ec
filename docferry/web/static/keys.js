// The page works without this. It adds the keyboard's short cuts, unfolds the filters where there is room,
// and makes Back load the page again.

const box = document.querySelector("input[type=search]");
const hits = [...document.querySelectorAll(".hit")];
const filters = document.querySelector(".filters");

if (filters) {
  const wide = matchMedia("(min-width: 52rem)");
  const fit = () => (filters.open = wide.matches);
  wide.addEventListener("change", fit);
  fit();
}

// A browser may keep a page in its back/forward cache despite `no-store`, and show it after the session has ended.
addEventListener("pagehide", (event) => {
  if (event.persisted) document.body.style.opacity = 0;
});
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input");
  if (!box || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "/" && !isTyping) {
    box.focus();
    box.select();
  } else if (hits.length && (!isTyping || event.target === box) && ["ArrowDown", "ArrowUp"].includes(event.key)) {
    const place = hits.indexOf(event.target.closest(".hit")) + (event.key === "ArrowDown" ? 1 : -1);
    if (place >= hits.length || place < -1) return;
    (place < 0 ? box : (hits[place].querySelector("h2 a") ?? hits[place])).focus();
  } else {
    return;
  }
  event.preventDefault();
});

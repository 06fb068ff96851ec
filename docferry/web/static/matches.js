// Goes from one match to the next in the view of a file.

const bar = document.querySelector(".matches");
const marks = [...document.querySelectorAll("article mark")];
let current = -1;

function go(step) {
  marks[current]?.removeAttribute("aria-current");
  current = current < 0 && step < 0 ? marks.length - 1 : (current + step + marks.length) % marks.length;
  marks[current].setAttribute("aria-current", "true");
  marks[current].scrollIntoView({ block: "center", inline: "nearest" });
  bar.querySelector("output").value = `${(current + 1).toLocaleString("en")} of ${marks.length.toLocaleString("en")}`;
}

if (bar) {
  for (const button of bar.querySelectorAll("button")) {
    button.hidden = false;
    button.addEventListener("click", () => go(Number(button.dataset.step)));
  }
  addEventListener("keydown", (event) => {
    const step = { n: 1, p: -1 }[event.key];
    if (step && !(event.target.matches("input") || event.ctrlKey || event.metaKey || event.altKey)) go(step);
  });
  if (new URLSearchParams(location.search).has("passage")) go(1);
}

// Suggests files by their titles and names while a person types.

const DELAY_MS = 120;

function element(tag, className, text) {
  // The removed characters reverse text, and could make a program's name read as a PDF's.
  const textContent = text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
  return Object.assign(document.createElement(tag), { className, textContent });
}

function suggestFor(form) {
  const box = form.elements.q;
  const list = form.querySelector("[role=listbox]");
  let timer, request;

  function option(file, number) {
    const link = Object.assign(document.createElement("a"), { id: `suggestion-${number}`, role: "option", tabIndex: -1 });
    const as = form.elements.as ? { as: form.elements.as.value } : {};
    link.href = file.url ?? `${form.dataset.open}?${new URLSearchParams({ source: file.source, id: file.id, q: box.value, ...as })}`;
    if (file.url) link.rel = "noreferrer";
    const place = [file.source, ...file.path.split("/").slice(1, -1)].join(" › ");
    link.append(element("bdi", "", file.title), element("bdi", "hint", file.title === file.name ? place : `${file.name} · ${place}`));
    return link;
  }

  function show(files) {
    clearTimeout(timer);
    request?.abort();
    list.replaceChildren(...files.map(option));
    list.hidden = !files.length;
    box.removeAttribute("aria-activedescendant");
  }

  async function ask() {
    request = new AbortController();
    const parameters = new URLSearchParams(new FormData(form));
    if (!parameters.has("tz")) parameters.set("tz", Intl.DateTimeFormat().resolvedOptions().timeZone);
    try {
      const answer = await fetch(`${form.dataset.suggest}?${parameters}`, { signal: request.signal });
      show(answer.ok ? (await answer.json()).suggestions : []);
    } catch {
      // A newer request has replaced it, or the service is down, which the search itself will say.
    }
  }

  function move(step) {
    const options = [null, ...list.children];
    const place = Math.max(options.findIndex((one) => one?.ariaSelected === "true"), 0);
    const next = options.at((place + step) % options.length);
    for (const one of list.children) one.ariaSelected = one === next;
    box.setAttribute("aria-activedescendant", next?.id ?? "");
  }

  box.addEventListener("input", () => {
    clearTimeout(timer);
    request?.abort();
    for (const one of list.children) one.ariaSelected = false;
    timer = setTimeout(ask, DELAY_MS);
  });
  box.addEventListener("keydown", (event) => {
    const chosen = list.querySelector("[aria-selected=true]");
    if (list.hidden || event.isComposing) return;
    if (event.key === "ArrowDown" || event.key === "ArrowUp") move(event.key === "ArrowDown" ? 1 : -1);
    else if (event.key === "Escape") show([]);
    else if (event.key === "Enter" && chosen) chosen.click();
    else return;
    event.preventDefault();
  });
  box.addEventListener("blur", () => show([]));
  form.addEventListener("submit", () => show([]));
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Or the box would lose the focus first.
}

document.querySelectorAll("form.search").forEach(suggestFor);

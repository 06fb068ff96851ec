// What every page has: the person's time zone, buttons that copy, and a Back that loads the page again.
// The pages work without any script, though their dates are then in UTC.

const savedZone = () => document.cookie.match(/(?:^|; )docferry_tz=([^;]*)/)?.[1] ?? "UTC";
const renderedZone = savedZone();
const home = document.querySelector("link[rel=home]").getAttribute("href");
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone !== renderedZone) document.cookie = `docferry_tz=${zone}; path=${home}; max-age=31536000; samesite=lax`;

if (document.querySelector("[data-shown-once]")) {
  history.replaceState(null, "", location.href); // Or a reload would send the form again.
} else if (savedZone() !== renderedZone && document.querySelector("time, .columns")) {
  location.reload();
}

for (const button of document.querySelectorAll(".copyable button")) {
  const words = button.textContent;
  button.hidden = false;
  button.addEventListener("click", () => {
    // The newer way to copy is missing on a site without https.
    getSelection().selectAllChildren(button.previousElementSibling);
    if (document.execCommand("copy")) button.textContent = "Copied";
    setTimeout(() => (button.textContent = words), 2000);
  });
}

// A browser may keep a page in its back/forward cache despite `no-store`, and show it after the session has ended.
addEventListener("pagehide", (event) => {
  if (event.persisted) document.body.style.opacity = 0;
});
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

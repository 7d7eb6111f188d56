// Closes menus the way people expect, and keeps "active now" live.
const REFRESH_MS = 10_000;

const openMenus = () => document.querySelectorAll(".dt-menu[open]");

document.addEventListener("click", ({ target }) => {
  for (const menu of openMenus()) menu.open = menu.contains(target);
});

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  for (const menu of openMenus()) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

async function refresh(live) {
  if (document.hidden) return;
  try {
    const response = await fetch(live.dataset.live);
    live.textContent = (await response.json()).text;
  } catch {
    live.textContent = "—"; // signed out or offline: an old figure would look current
  }
}

for (const live of document.querySelectorAll("[data-live]")) {
  refresh(live);
  setInterval(refresh, REFRESH_MS, live);
  document.addEventListener("visibilitychange", () => refresh(live));
}

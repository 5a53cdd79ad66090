// Light or dark follows the system until the user chooses the other.

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
}

export function toggleTheme() {
  if (localStorage.getItem("theme")) localStorage.removeItem("theme");
  else localStorage.setItem("theme", systemIsDark.matches ? "light" : "dark");
  applyTheme();
}

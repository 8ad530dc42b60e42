// Not a module, so that it runs before the first paint.
document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";

addEventListener("click", ({ target }) => {
  if (!target.closest("#theme")) return;
  const style = document.documentElement.style;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (style.colorScheme = isDark ? "light" : "dark"));
});

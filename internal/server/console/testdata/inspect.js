// Returns what is wrong with the page, in the size and colour scheme that it has now.
(() => {
  const faults = new Set();
  const all = (selector) => [...document.querySelectorAll(selector)];
  const note = (what, e) => faults.add(`${what}: ${e.outerHTML.slice(0, 100)}`);

  all("script, style, iframe, object, [style], [onerror], [onload], [href^='javascript'], img:not([src='/console/icon.svg'])")
    .forEach((e) => note("markup that is not the console's", e));
  if (/[\u202a-\u202e\u2066-\u2069]/.test(document.documentElement.textContent)) faults.add("a bidi control");
  if (all("main").length !== 1 || all("h1").length !== 1 || document.title.startsWith("·")) faults.add("not one main, h1 and title");
  all("input:not([type=hidden]), select").filter((e) => !e.labels.length && !e.ariaLabel && !e.ariaLabelledByElements?.length).forEach((e) => note("no label", e));
  all("a, button, summary").filter((e) => !e.textContent.trim()).forEach((e) => note("no name", e));
  all("a[href^='#']").filter((e) => !document.getElementById(e.getAttribute("href").slice(1))).forEach((e) => note("no target", e));

  // Folds and menus must fit when they are open too.
  const closed = all("details:not([open])");
  closed.forEach((e) => (e.open = true));
  const width = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > width) faults.add("it scrolls sideways");
  all("main :not(svg *), .rail *").filter((e) => {
    const box = e.getBoundingClientRect();
    return box.left < -1 || box.right > width + 1 && !e.closest(".collection");
  }).slice(0, 3).forEach((e) => note("off the screen", e));

  // A canvas blends the backgrounds behind a text, whatever their colour space.
  const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminances = new Map();
  const luminance = (colours) => {
    if (!luminances.has(colours.join())) {
      colours.forEach((colour) => { pixel.fillStyle = colour; pixel.fillRect(0, 0, 1, 1); });
      const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data].map((v) => v <= 10 ? v / 3294 : ((v / 255 + 0.055) / 1.055) ** 2.4);
      luminances.set(colours.join(), 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05);
    }
    return luminances.get(colours.join());
  };
  const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  for (const e of all("body :not(title, option)").filter((e) => [...e.childNodes].some((n) => n.data?.trim()))) {
    const ratio = luminance([getComputedStyle(e)[e instanceof SVGElement ? "fill" : "color"]]) / luminance(behind(e));
    if (Math.max(ratio, 1 / ratio) < 4.5) note("contrast below 4.5", e);
  }
  if (luminance(behind(document.body)) < 0.5 !== matchMedia("(prefers-color-scheme: dark)").matches) faults.add("the wrong colour scheme");
  closed.forEach((e) => (e.open = false));
  return [...faults].slice(0, 10);
})();

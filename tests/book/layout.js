// Unfolds a page, and lists what a reader cannot see. Chromium and Firefox both run it.
async () => {
  const frame = () => new Promise(requestAnimationFrame);
  while (!document.documentElement.dataset.fitted) await frame();
  const all = (selector) => [...document.querySelectorAll(`article ${selector}`)];
  for (const fold of all("details")) fold.open = true;
  await new Promise(setTimeout); // the toggle events
  for (let i = 0; i < 3; i++) await frame();
  await document.fonts.ready;

  const screen = document.documentElement.clientWidth;
  const isPhone = screen < 500;
  const right = (element) => element.getBoundingClientRect().right;
  const isCut = (box) => box.scrollWidth > box.clientWidth + 3;
  const hasCue = (box, part) => getComputedStyle(box, part).content.includes("Scroll");
  const faults = document.documentElement.scrollWidth > screen ? ["the page scrolls"] : [];
  const report = (fault, elements) =>
    faults.push(...elements.map((e) => `${fault}: ${e.id || e.textContent.slice(0, 60)}`));

  report("not typeset", all(":is(.math:not(:has(mjx-container)), mjx-merror)"));
  report("unknown macro", all("mjx-mtext[style*=red]"));
  const cut = all("div.math").filter((box) => isCut(box.querySelector("mjx-container")));
  report("formula cut off", cut.filter((box) => !isPhone || !hasCue(box, "::after")));
  report("part of a formula hidden", all("mjx-mtd:has(mjx-c, mjx-utext)").filter((part) =>
    getComputedStyle(part).display == "none"));
  report("inline formula cut off", all("span.math mjx-math").filter((formula) =>
    !formula.closest("table") && right(formula) > right(formula.closest("p, li, section")) + 3));
  report("stranded punctuation", all(":not(td, th) > p span.math mjx-container").filter((formula) => {
    const next = formula.nextSibling ?? formula.parentNode.nextSibling;
    if (!/^[.,:;?)]/.test(next?.data)) return false;
    const mark = new Range();
    mark.setStart(next, 0);
    mark.setEnd(next, 1);
    return right(mark) < right(formula);
  }));
  const tables = all(":is(.book-table, .pst-scrollable-table-container)").filter(isCut);
  report("table cut off", tables.filter((box) => isPhone || !hasCue(box, "::before")));
  report("caption cut off", all(":is(caption, figcaption)").filter((c) => right(c) > screen));
  report("short slider", all(".book-slider").filter((s) => s.control.clientWidth < 190));
  return faults;
}

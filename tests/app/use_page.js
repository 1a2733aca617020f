// Presses every button of a page of themes, measures every bar, and lists what is wrong.
() => {
  const faults = [];
  const expect = (holds, fault) => holds || faults.push(fault);
  const dialog = document.querySelector("dialog");
  for (const details of document.querySelectorAll("details")) details.open = true;

  expect(document.documentElement.scrollWidth <= innerWidth, "The page is too wide.");
  for (const bar of document.querySelectorAll(".bar, .interval")) {
    const [own, track] = [bar, bar.parentElement].map((each) => each.getBoundingClientRect());
    const row = bar.closest("tr, .plot").textContent.trim().slice(0, 20);
    expect(own.left > track.left - 1 && own.right < track.right + 1, `A bar of ${row} is astray.`);
    const cell = bar.closest(".plotted").getBoundingClientRect();
    expect(track.width > 20 && track.right < cell.right + 1, `A track of ${row} doesn't fit.`);
  }

  for (const button of document.querySelectorAll("button:not(dialog *)")) {
    const heading = button.closest("thead th");
    const order = heading?.ariaSort;
    const name = button.title || button.textContent;
    button.click();
    expect(heading ? heading.ariaSort !== order : dialog.open, `${name} does nothing.`);
    if (!dialog.open) continue;
    const isZero = /(?<![\d.,])0(%| of| texts)/.test(name);
    expect(isZero || dialog.querySelector("li"), `${name} lists no passage.`);
    document.getElementById("close").click();
    expect(!dialog.open, "Close does nothing.");
  }
  return faults;
}

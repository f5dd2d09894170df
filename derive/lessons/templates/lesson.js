// What was last pointed at, or last given the focus, is lit. When the pointer is on neither, what has the focus is.
const steps = [...document.querySelectorAll("[data-step]")];
const lines = [...document.querySelectorAll("[data-steps]")];
const pane = document.querySelector(".listings");
const remark = document.querySelector(".status");
const numbersOf = (item) => (item.dataset.step ?? item.dataset.steps).split(" ");
const stepsOf = (line) => steps.filter((step) => numbersOf(line).includes(step.dataset.step));
const linesOf = (step) => lines.filter((line) => numbersOf(line).includes(step.dataset.step));
const linked = (element) => element?.closest("[data-step], [data-steps]");
const isBeside = () => pane && getComputedStyle(pane.parentNode).position === "sticky";
const idle = remark?.textContent;
let current = null;
let pointer = "";
let visited = null; // the line that was last clicked, and the step that it led to

function light(item) {
  current = item;
  const isStep = steps.includes(item);
  if (!isStep && isBeside()) unfold(item);
  const lit = !item ? [] : [item, ...(isStep ? linesOf(item) : stepsOf(item))];
  for (const each of [...steps, ...lines]) each.classList.toggle("lit", lit.includes(each));
  if (!isBeside()) return;
  if (isStep) reveal(linesOf(item));
  remark.textContent = !item ? idle : isStep ? aboutStep(item) : aboutLine(item);
}

function aboutStep(step) {
  if (!linesOf(step).length) return `No line rests directly on step ${step.dataset.step}.`;
  return `Step ${step.dataset.step} justifies the lit lines.${pane.matches(".folded") ? " Others are folded away." : ""}`;
}

function aboutLine(line) {
  const numbers = numbersOf(line);
  const list = new Intl.ListFormat("en-GB").format(numbers);
  const lead = visited?.line === line ? numbers.length > 1 && "again for the next" : "to go there";
  const says = `Line ${line.dataset.number} rests on step${numbers.length > 1 ? "s" : ""} ${list}.`;
  return lead ? `${says} Click ${lead}.` : says;
}

// Scroll the code alone, never the page. If the lines do not all come into view, fold away those between them.
function reveal(lit) {
  pane.classList.remove("folded");
  if (!lit.length || scrolledTo(lit)) return;
  let head = null;
  for (const line of pane.querySelectorAll(".line")) {
    line.classList.remove("heads");
    if (line.textContent.startsWith("def ")) head = line;
    if (lit.includes(line)) head.classList.add("heads");
  }
  pane.classList.add("folded");
  scrolledTo(lit);
}

// Whether they are then all in the window, and clear of the bar that stays over their listing.
function scrolledTo(lit) {
  const frame = pane.getBoundingClientRect();
  const bar = lit[0].closest(".listing").querySelector(".bar").offsetHeight;
  const above = () => lit[0].getBoundingClientRect().top - Math.max(frame.top + bar, 0);
  const below = () => lit.at(-1).getBoundingClientRect().bottom - Math.min(frame.bottom, innerHeight);
  if (below() > 0) pane.scrollBy(0, below() + 8);
  if (above() < 0) pane.scrollBy(0, above());
  return above() > -1 && below() < 1;
}

// What the reader is about to use stays where it is.
function unfold(element) {
  if (!pane.matches(".folded")) return;
  const anchor = pane.contains(element) ? element : pane.querySelector(".heads");
  const top = anchor.getBoundingClientRect().top;
  pane.classList.remove("folded");
  pane.scrollBy(0, anchor.getBoundingClientRect().top - top);
}

// A step goes to the top of the window unless both it and the whole pane are in view.
function show(step) {
  const boxes = [step, ...(isBeside() ? [pane.parentNode] : [])].map((each) => each.getBoundingClientRect());
  if (boxes.some((box) => box.top < 0 || box.bottom > innerHeight)) step.scrollIntoView();
  // Near the end of the proof, that would carry the pane off the top.
  if (isBeside()) scrollBy(0, Math.min(pane.parentNode.getBoundingClientRect().top, 0));
}

function go(item) {
  const step = steps.includes(item) ? item : isBeside() && stepsOf(item)[0];
  item.focus({ preventScroll: Boolean(step) });
  if (step) show(step);
  light(item);
  if (step && step !== item && !scrolledTo([item])) item.scrollIntoView({ block: "nearest" });
}

// A page that scrolls under a pointer at rest sends mouse events too. Only a pointer that has moved counts.
document.addEventListener("mousemove", (event) => {
  if (pointer === (pointer = `${event.clientX} ${event.clientY}`)) return;
  const item = linked(event.target);
  if (event.target.closest(".bar")) return; // Its buttons must not move away.
  if (!item && pane?.contains(event.target)) unfold(event.target);
  else if (current !== (item ?? linked(document.activeElement))) light(item ?? linked(document.activeElement));
});
document.addEventListener("focusin", (event) => event.target.closest(".bar") || light(linked(event.target)));
document.addEventListener("focusout", (event) => event.relatedTarget || light(null));
document.addEventListener("keyup", (event) => event.key === "Tab" && event.target === current && go(current));

// A click on a line goes to its step, and a further click to its next. A drag only selects.
document.addEventListener("click", (event) => {
  const line = linked(event.target);
  if (!lines.includes(line) || (event.detail < 2 && !getSelection().isCollapsed)) return;
  const own = stepsOf(line);
  visited = { line, step: own[visited?.line === line ? (own.indexOf(visited.step) + 1) % own.length : 0] };
  show(visited.step);
  light(line);
  if (isBeside()) scrolledTo([line]);
});

// The arrows move among steps or among lines. Enter crosses from one to the other.
document.addEventListener("keydown", (event) => {
  const group = [steps, lines].find((items) => items.includes(event.target));
  if (!group || event.altKey || event.ctrlKey || event.metaKey) return;
  const place = group.indexOf(event.target);
  const [across] = (group === steps ? linesOf : stepsOf)(event.target);
  const next = { ArrowDown: group[place + 1], ArrowUp: group[place - 1], Enter: across }[event.key];
  if (!next) return;
  event.preventDefault();
  go(next);
});

// A page that is served without https has no clipboard, and offers only the download.
for (const button of navigator.clipboard ? document.querySelectorAll("[data-copies]") : []) {
  const label = button.textContent;
  button.hidden = false;
  button.addEventListener("blur", () => (button.textContent = label));
  button.addEventListener("click", () => {
    const bytes = atob(document.getElementById(button.dataset.copies).href.split(",")[1]);
    navigator.clipboard.writeText(new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)))).then(
      () => (button.textContent = "Copied"),
      () => (button.textContent = "Not copied: use Download"),
    );
  });
}

// What is under the pointer is lit. When the pointer is elsewhere, what has the focus is.
const steps = [...document.querySelectorAll("[data-step]")];
const lines = [...document.querySelectorAll("[data-steps]")];
const pane = document.querySelector(".listings");
const remark = document.querySelector(".status");
const numbersOf = (item) => (item.dataset.step ?? item.dataset.steps).split(" ");
const linked = (element) => element?.closest("[data-step], [data-steps]");
const idle = remark?.textContent;
let current = null;

function light(item) {
  if (item === current) return;
  current = item;
  const numbers = item ? numbersOf(item) : [];
  const isStep = steps.includes(item);
  const lit = isStep ? lines.filter((line) => numbersOf(line).includes(numbers[0])) : [item];
  for (const step of steps) step.classList.toggle("lit", numbers.includes(step.dataset.step));
  for (const line of lines) line.classList.toggle("lit", lit.includes(line));
  if (!pane) return;
  remark.textContent = !item ? idle : isStep ? aboutStep(numbers[0], lit) : aboutLine(item, numbers);
  if (isStep && lit.length) reveal(lit);
}

function aboutStep(number, lit) {
  return lit.length ? `Step ${number} justifies the lit lines.` : `No line rests directly on step ${number}.`;
}

function aboutLine(line, numbers) {
  const list = new Intl.ListFormat("en-GB").format(numbers);
  return `Line ${line.dataset.number} rests on step${numbers.length > 1 ? "s" : ""} ${list}.`;
}

// Scroll the code alone, never the page. If the lines do not all fit, the last are the production form's.
function reveal(lit) {
  const frame = pane.getBoundingClientRect();
  const top = lit[0].getBoundingClientRect().top - frame.top - 48;
  const bottom = lit.at(-1).getBoundingClientRect().bottom - frame.bottom + 12;
  if (bottom > 0) pane.scrollBy(0, bottom);
  else if (top < 0) pane.scrollBy(0, Math.max(top, bottom));
}

document.addEventListener("mouseover", (event) => light(linked(event.target) ?? linked(document.activeElement)));
document.addEventListener("focusin", (event) => light(linked(event.target)));
document.addEventListener("focusout", () => light(null));

// The arrows move among steps or among lines. Enter crosses from one to the other.
document.addEventListener("keydown", (event) => {
  const group = [steps, lines].find((items) => items.includes(event.target));
  if (!group || event.altKey || event.ctrlKey || event.metaKey) return;
  const place = group.indexOf(event.target);
  const across = (group === steps ? lines : steps).find((item) => item.classList.contains("lit"));
  const next = { ArrowDown: group[place + 1], ArrowUp: group[place - 1], Enter: across }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

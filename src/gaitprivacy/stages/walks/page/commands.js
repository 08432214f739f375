// What the keys, the buttons and the mouse do.

const currentGroup = () => groupOf.get(cursor);
const chosenWalks = () => (selected.size ? selected : new Set([cursor]));
const inOrder = () => work.groups.flatMap((group) => group.walks);
const keepFocus = (event) => event.preventDefault();
const leaveName = () => $("list").focus({ preventScroll: true });

/** Shows and keeps a change, and says what it was. */
function done(text) {
  const before = overlaps;
  show();
  $("unkept").hidden = keep();
  if (overlaps.isSubsetOf(before)) say(text);
  else say(`${text} One name is now in a recording twice at the same time, which one person cannot be. Esc and w go there.`, true);
}

/** After a change that uses up the selection. */
function rearranged(text, walk = cursor) {
  select(new Set());
  done(text);
  goTo(walk);
}

/** The first that passes the test after this one, going round. */
function nextOf(items, item, test) {
  const after = items.indexOf(item) + 1;
  return [...items.slice(after), ...items.slice(0, after)].find(test);
}

function nextUnnamed() {
  const group = nextOf(work.groups, currentGroup(), isUnnamed);
  if (group) goToGroup(group);
  else if (!overlaps.size) say("Every walk is named. Save the sheet.");
  return group;
}

function nextWarning() {
  const walk = nextOf(inOrder(), cursor, (own) => overlaps.has(own));
  if (walk) goTo(walk);
  else say("There is no warning.");
}

function stepGroup(by) {
  goToGroup(work.groups[work.groups.indexOf(currentGroup()) + by] ?? currentGroup());
}

function neighbour(key) {
  const by = key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1;
  const order = inOrder();
  if (key === "ArrowLeft" || key === "ArrowRight") return order[order.indexOf(cursor) + by] ?? cursor;
  const own = currentGroup().walks;
  const columns = getComputedStyle(sectionOf(cursor).grid).gridTemplateColumns.split(" ").length;
  const index = own.indexOf(cursor) + by * columns;
  if (index < 0) return order[order.indexOf(own[0]) - 1] ?? cursor;
  if (index < Math.ceil(own.length / columns) * columns) return own[index] ?? own.at(-1);
  return order[order.indexOf(own.at(-1)) + 1] ?? cursor;
}

function choose(chosen) {
  select(chosen);
  say(chosen.size ? `${counted(chosen.size, "walk")} selected. Split or drop them, or go to a group to move them there.` : "");
}

function toggle(own) {
  const set = new Set(own);
  choose(set.isSubsetOf(selected) ? selected.difference(set) : selected.union(set));
}

function editName() {
  const { input } = sectionOf(cursor);
  input.focus({ preventScroll: true });
  input.select();
}

/** Whether the group has that name now. */
function giveName(group, typed) {
  const name = tidy(typed);
  if (name === tidy(group.name)) return true;
  const others = work.groups.filter((own) => own !== group && own.name).map((own) => own.name);
  const problem = name && problemWith(name, others);
  if (problem) say(problem, true);
  else {
    const known = people.get(name)?.length;
    rename(group, name);
    const text = name ? `Named ${counted(liveWalks(group).length, "walk")} “${name}”` : "Removed the name";
    done(known ? `${text}, who had ${known} already.` : `${text}.`);
  }
  return !problem;
}

function split() {
  const chosen = chosenWalks();
  const [first] = chosen;
  splitOff(chosen, groupOf.get(first));
  rearranged(`Split off ${counted(chosen.size, "walk")}.`, first);
  editName();
}

function join(isWhole) {
  const target = currentGroup();
  const from = new Set([...selected].map((walk) => groupOf.get(walk)).filter((group) => group !== target));
  if (!from.size) return say("Select walks first, and then go to the group that they should join.", true);
  const names = [...new Set([target, ...(isWhole ? from : [])].map((group) => group.name).filter(Boolean))];
  if (names.length > 1 && !target.name) return say(`These are ${names.join(" and ")}. Merge into the one whose name should stay.`, true);
  const moved = isWhole ? new Set([...from].flatMap((group) => group.walks)) : selected.difference(new Set(target.walks));
  moveTo(moved, target, names[0] ?? "");
  rearranged(`${counted(moved.size, "walk")} joined ${names[0] ? `“${names[0]}”` : "this group"}.`);
}

function drop() {
  const chosen = chosenWalks();
  const isBack = chosen.isSubsetOf(work.dropped);
  advance({ dropped: isBack ? work.dropped.difference(chosen) : work.dropped.union(chosen) });
  rearranged(`${isBack ? "Took back" : "Dropped"} ${counted(chosen.size, "walk")}.`);
}

function revisit(from, to, text) {
  leaveName();
  if (!from.length) return;
  const before = work;
  travel(from, to);
  const known = new Set(before.groups);
  const [walk] = before.dropped.symmetricDifference(work.dropped);
  rearranged(text, walk ?? work.groups.find((group) => !known.has(group))?.walks[0]);
}

function ask(question, answer, action) {
  $("asked").textContent = question;
  $("agree").textContent = answer;
  $("agree").onclick = action;
  $("question").showModal();
}

function save() {
  leaveName();
  const known = [...people.keys()];
  const problem = known.map((name) => problemWith(name, known)).find(Boolean);
  if (problem || !known.length) return say(problem ?? "No walk is named yet.", true);
  const names = new Map([...people].flatMap(([name, own]) => own.map((walk) => [walk, name])));
  const unnamed = walks.length - names.size - work.dropped.size;
  const doubts = [
    unnamed && `The study refuses unnamed walks, so the sheet will leave out ${counted(unnamed, "walk")}.`,
    overlaps.size && `${overlaps.size} walks share a name with another at the same time in one recording. They are two people, or one walk that is listed twice. Go back and press w to see them.`,
  ].filter(Boolean);
  const download = () => {
    const href = URL.createObjectURL(new Blob([sheetText(names)], { type: "text/csv" }));
    element("a", { href, download: draft.sheet }).click();
    keep(names);
    say(`Saved ${counted(names.size, "walk")} of ${counted(known.length, "person", "people")}.`);
    $("question").close();
    $("saved").showModal();
  };
  if (doubts.length) ask(doubts.join("\n\n"), `Save ${counted(names.size, "walk")}`, download);
  else download();
}

function clear() {
  const question = "This erases the names and groups that this browser keeps, for this draft and for any other. It cannot be undone. Saved sheets and this page stay on the disk.";
  ask(question, "Erase", () => {
    forgetAll();
    start();
    say("This browser keeps nothing now.");
  });
}

function start() {
  select(new Set());
  show();
  if (walks.length) goTo((work.groups.find(isUnnamed) ?? work.groups[0]).walks[0]);
}

const BUTTONS = {
  name: editName,
  split,
  move: () => join(false),
  merge: () => join(true),
  drop,
  undo: () => revisit(past, future, "Undone."),
  redo: () => revisit(future, past, "Redone."),
  save,
};
const KEYS = {
  Enter: editName,
  s: split,
  m: BUTTONS.move,
  g: BUTTONS.merge,
  Delete: drop,
  Backspace: drop, // a Mac's delete key
  " ": () => toggle([cursor]),
  a: () => toggle(currentGroup().walks),
  Escape: () => choose(new Set()),
  j: () => stepGroup(1),
  k: () => stepGroup(-1),
  n: nextUnnamed,
  w: nextWarning,
};

let offered = []; // the known names that the arrows go through

function offer(typed, group) {
  offered = matches(typed, group);
  showPeople(offered);
}

/** Whether the key meant something in a name's field. */
function keyInName({ key, target: input }) {
  const { group } = input.closest(".group");
  if (key === "Enter") {
    if (!giveName(group, input.value)) return true;
    leaveName();
    if (nextUnnamed()) editName();
  } else if (key === "Escape") {
    input.value = group.name;
    leaveName();
  } else if (key === "ArrowDown" || key === "ArrowUp") {
    const index = offered.indexOf(input.value);
    input.value = offered[key === "ArrowDown" ? index + 1 : index - 1] ?? input.value;
  } else return false;
  return true;
}

function commandFor({ key, target, ctrlKey, metaKey, altKey, shiftKey }) {
  const letter = key.length === 1 ? key.toLowerCase() : key;
  const isTyping = target.matches("input") && target.value !== target.closest(".group").group.name;
  if (altKey) return;
  if (ctrlKey || metaKey) {
    const history = { z: shiftKey ? BUTTONS.redo : BUTTONS.undo, y: BUTTONS.redo };
    const saveIfNamed = () => (!isTyping || giveName(target.closest(".group").group, target.value)) && save();
    return letter === "s" ? saveIfNamed : !isTyping && history[letter];
  }
  if (target.matches("input") || (target.matches("button, summary") && ["Enter", " "].includes(key))) return;
  if (!key.startsWith("Arrow")) return KEYS[letter];
  return () => {
    const [order, from] = [inOrder(), cursor];
    goTo(neighbour(key));
    const [first, last] = [from, cursor].map((walk) => order.indexOf(walk)).sort((a, b) => a - b);
    if (shiftKey) choose(selected.union(new Set(order.slice(first, last + 1))));
  };
}

function listen() {
  addEventListener("keydown", (event) => {
    if (event.isComposing || document.querySelector("dialog[open]")) return;
    const command = commandFor(event);
    if (command || (event.target.matches("input") && keyInName(event))) event.preventDefault();
    if (command) command();
  });
  for (const [id, command] of Object.entries(BUTTONS)) {
    $(id).onclick = () => {
      leaveName();
      command();
    };
  }
  for (const summary of document.querySelectorAll("summary")) summary.onmousedown = keepFocus;
  for (const dialog of document.querySelectorAll("dialog")) dialog.onclose = leaveName;

  $("groups").addEventListener("focusin", ({ target }) => {
    const { group } = target.closest(".group");
    if (group !== currentGroup()) goTo(group.walks[0], false);
    offer("", group);
  });
  $("groups").addEventListener("input", ({ target }) => offer(target.value, currentGroup()));
  $("groups").addEventListener("focusout", ({ target }) => {
    const section = target.closest(".group");
    // Another window, in which a name is looked up, does not end the typing.
    if (document.activeElement === target || !work.groups.includes(section.group)) return;
    giveName(section.group, target.value);
    target.value = section.group.name;
    showPeople();
  });
  $("groups").addEventListener("click", ({ target }) => {
    const walk = target.closest(".walk")?.walk;
    const group = target.closest(".group")?.group;
    if (walk) toggle([walk]);
    if (group) goTo(walk ?? group.walks[0], false);
  });
  // The field keeps the focus, or else half a typed name would be taken for a whole one.
  $("people").onmousedown = keepFocus;
  $("people").onclick = ({ target }) => {
    const name = target.closest(".person")?.value;
    if (!name) return;
    sectionOf(cursor).input.value = currentGroup().name;
    giveName(currentGroup(), name);
    leaveName();
  };
  // The same draft in another tab, whose work this one would otherwise overwrite.
  addEventListener("storage", ({ key }) => {
    if (key !== STORE && key !== null) return;
    restore();
    start();
  });
}

$("clear").onclick = clear;
restore();
start();
if (walks.length) listen();
say(walks.length ? "Press Enter to name the outlined group. Space or a click selects a walk." : "No walks were found.");
leaveName();

// Shows the work. Only what has changed is touched, so a key is answered at once in a long list.
// The user's text goes in as text nodes, and never as markup.

const $ = (id) => document.getElementById(id);
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const byName = new Intl.Collator("en", { numeric: true }).compare;

let cursor; // a walk
let selected = new Set();
let people, overlaps, groupOf; // derived from the work
const namesInModelGroup = new Map();
const cards = new Map(); // by walk
const sections = new Map(); // by a group's key
const tiles = new Map(); // by name

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Moves no child that is in order already, which would cost its focus and its layout. */
function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

function say(text, isWrong = false) {
  $("status").textContent = text;
  $("status").className = isWrong ? "wrong" : "";
}

const picture = (data) => element("img", { loading: "lazy", alt: "", src: `data:image/jpeg;base64,${data}` });

function newCard(walk) {
  const { scene, path } = walk.row;
  const [minutes, seconds] = [Math.floor(walk.start / 60), Math.floor(walk.start % 60)];
  const when = `${minutes}:${String(seconds).padStart(2, "0")}`;
  const caption = [scene, `${when} in ${path.split("/").at(-1)}`].map((line) => element("span", {}, line));
  return element(
    "figure",
    { className: "walk", title: `${path}, at ${when} for ${walk.seconds.toFixed(1)} s`, walk },
    element("div", {}, ...walk.pictures.map(picture)),
    element("figcaption", {}, ...caption),
  );
}

function newSection() {
  // Without these, browsers keep what is typed, or send it away to be checked.
  const input = element("input", { placeholder: "Unnamed", ariaLabel: "Name", autocomplete: "off", spellcheck: false });
  const [about, warning] = ["quiet", "wrong"].map((className) => element("span", { className }));
  const grid = element("div", { className: "walks" });
  const parts = { input, about, warning, grid };
  return element("section", { className: "group", ...parts }, element("header", {}, input, about, warning), grid);
}

const sectionOf = (walk) => sections.get(groupOf.get(walk).key);

/** The names that other walks of the same model-labelled groups have. They are never assumed. */
function hints(group) {
  return [...new Set(group.walks.flatMap((walk) => [...(namesInModelGroup.get(walk.group) ?? [])]))];
}

function show() {
  people = namedPeople();
  overlaps = overlapping(people);
  groupOf = new Map(work.groups.flatMap((group) => group.walks.map((walk) => [walk, group])));
  namesInModelGroup.clear();
  for (const [name, own] of people)
    for (const { group } of own) namesInModelGroup.set(group, (namesInModelGroup.get(group) ?? new Set()).add(name));

  for (const walk of walks) {
    if (!cards.has(walk)) cards.set(walk, newCard(walk));
    cards.get(walk).classList.toggle("dropped", work.dropped.has(walk));
    cards.get(walk).classList.toggle("overlaps", overlaps.has(walk));
  }
  arrange($("groups"), work.groups.map(showGroup));
  showCohort();
  showPeople();
  $("undo").disabled = !past.length;
  $("redo").disabled = !future.length;
}

function showGroup(group) {
  if (!sections.has(group.key)) sections.set(group.key, newSection());
  const section = sections.get(group.key);
  if (section.group !== group) section.input.value = group.name;
  section.group = group;
  arrange(section.grid, group.walks.map((walk) => cards.get(walk)));
  const live = liveWalks(group);
  const alike = group.name ? [] : hints(group).slice(0, 3);
  const facts = [
    counted(live.length, "walk"),
    counted(occasions(live), "scene"),
    live.length < group.walks.length && `${group.walks.length - live.length} dropped`,
    !group.isOwn && "model-labelled",
    alike.length && `the model grouped it with ${alike.join(", ")}`,
  ];
  setText(section.about, facts.filter(Boolean).join(" · "));
  const isTwice = live.some((walk) => overlaps.has(walk));
  setText(section.warning, isTwice ? "This name is in one recording twice at the same time." : "");
  return section;
}

function showCohort() {
  const named = [...people.values()].flat().length;
  const unnamed = walks.length - named - work.dropped.size;
  const counts = `${counted(people.size, "person", "people")} in ${counted(named, "walk")}.`;
  setText($("counts"), `${counts} Unnamed walks: ${unnamed}. Dropped: ${work.dropped.size}.`);

  const { least, usual } = needs(people);
  const bar = ({ what, have, need }) =>
    element("label", {}, what, element("b", {}, `${have} of ${need}`), element("progress", { max: need, value: have }));
  $("needs").replaceChildren(
    element("i", {}, "To clear an anonymizer, at least both:"),
    ...least.map(bar),
    element("i", {}, "Usually, one of these:"),
    ...usual.map(bar),
  );
  const isMet = ({ have, need }) => have >= need;
  let outlook = "This cohort can show a leak, but cannot clear an anonymizer.";
  if (!least[0].have) outlook = "Nobody has a probe scene yet. That takes one name in two scenes.";
  if (least.every(isMet)) outlook = "This cohort can clear an anonymizer, but even a perfect one may well end as inconclusive.";
  if (least.every(isMet) && usual.some(isMet)) outlook = "This cohort is usually enough to clear a good anonymizer.";
  const lacking = draft.minScenes + 1 - occasions(walks);
  if (lacking > 0) outlook += ` Record everyone on at least ${counted(lacking, "more occasion")}.`;
  setText($("outlook"), outlook);
}

/** Known names that hold the typed text, the likeliest first. */
function matches(typed, group) {
  const text = folded(typed);
  const names = [...people.keys()].sort(byName);
  const starting = names.filter((name) => folded(name).startsWith(text));
  const likely = new Set([...(text ? starting : group ? hints(group) : []), ...names]);
  return [...likely].filter((name) => folded(name).includes(text));
}

function showPeople(names = matches("")) {
  const tile = (name) => {
    const own = people.get(name);
    const about = `${counted(own.length, "walk")}, ${counted(occasions(own), "scene")}`;
    // Clothes change from scene to scene.
    const scenes = [...Map.groupBy(own, (walk) => walk.row.scene).values()].slice(0, 3).map(([walk]) => walk);
    const content = about + scenes.map((walk) => walk.id);
    if (tiles.get(name)?.content !== content) {
      const pictures = scenes.flatMap(({ pictures }) => pictures[pictures.length >> 1] ?? []).map(picture);
      const properties = { className: "person", title: `Name the outlined group ${name}`, value: name, content };
      tiles.set(name, element("button", properties, ...pictures, element("b", {}, name), element("span", {}, about)));
    }
    return tiles.get(name);
  };
  arrange($("people"), names.map(tile));
}

function goTo(walk, scrolls = true) {
  const marked = [cards.get(walk), sectionOf(walk)];
  for (const node of document.querySelectorAll(".current")) if (!marked.includes(node)) node.classList.remove("current");
  for (const node of marked) node.classList.add("current");
  cursor = walk;
  if (scrolls) cards.get(walk).scrollIntoView({ block: "nearest" });
}

/** Shows as much of the group as fits, since all of it is about to be named. */
function goToGroup(group) {
  goTo(group.walks[0], false);
  sectionOf(cursor).scrollIntoView({ block: "start" });
}

function select(chosen) {
  for (const walk of selected.symmetricDifference(chosen)) cards.get(walk).classList.toggle("selected");
  selected = chosen;
}

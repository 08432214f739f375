// What the study makes of names and of a sheet. It follows study/recordings.py and study/blocks.py.
// `people` is a Map from a name to the walks that have it.

const SAFE_ID = new RegExp(`^(?:${draft.safeId})$`);

const words = (text) => text.split(/[\s\x85]+/).filter(Boolean);
const tidy = (text) => words(text).join(" ").normalize("NFC");
// There and back again comes closest to Python's casefold, which makes "ss" of "ß".
const folded = (text) => tidy(text).toLowerCase().toUpperCase();
const likeness = (name) => folded(name).replace(/^0+/, "");

/** Why the study would refuse this name beside the others, or nothing. */
function problemWith(name, others) {
  if (!SAFE_ID.test(name) || !name.isWellFormed() || new Blob([name]).size > draft.maxIdBytes)
    return `“${name}” cannot name a file. Keep it short, with no slash and no leading dot.`;
  const own = likeness(name);
  const twin = others.find((other) => other !== name && likeness(other) === own);
  return twin ? `“${name}” looks like “${twin}”. Spell them alike, or more differently.` : "";
}

/** The walks that share a name with another at the same time in the same picture. */
function overlapping(people) {
  const first = (walk) => Number(walk.row.first_frame || 0);
  const last = (walk) => Number(walk.row.last_frame || Infinity);
  const found = new Set();
  for (const own of people.values()) {
    for (const together of Map.groupBy(own, ({ row }) => `${row.path}\0${row.topic}`).values()) {
      let longest;
      for (const walk of together.sort((a, b) => first(a) - first(b))) {
        if (longest && first(walk) < last(longest)) found.add(walk).add(longest);
        if (!longest || last(walk) > last(longest)) longest = walk;
      }
    }
  }
  return found;
}

/** How many scenes these walks have, where those that share a recording count as one. */
function occasions(own) {
  const parents = new Map();
  const root = (key) => (parents.has(key) ? root(parents.get(key)) : key);
  for (const { row } of own) {
    const [file, scene] = [root(`/${row.path}`), root(row.scene)];
    if (file !== scene) parents.set(file, scene);
  }
  return new Set(own.map(({ row }) => root(row.scene))).size;
}

/** The least that can clear an anonymizer, and the cohorts of which either usually does. */
function needs(people) {
  const probes = [...people.values()].map((own) => occasions(own) - 1).filter(Boolean);
  const median = probes.sort((a, b) => a - b)[(probes.length - 1) >> 1] ?? 0;
  return {
    least: [
      { what: "People with a probe scene", have: probes.length, need: draft.minPeople },
      { what: "Probe scenes of the median person", have: median, need: draft.minScenes },
    ],
    usual: draft.usuallyEnough.map(([need, scenes]) => ({
      what: `People with ${scenes} probe scenes`,
      have: probes.filter((count) => count >= scenes).length,
      need,
    })),
  };
}

/** A tab keeps a spreadsheet from running =1+1 or making 7 of 007, and the study strips it. */
function cell(text, column) {
  const isFormula = draft.formulaStarts.some((start) => text.startsWith(start));
  const isNumeric = column === "subject" && /^\d/.test(text) && !/^[1-9]\d{0,8}$/.test(text);
  const safe = isFormula || isNumeric ? `\t${text}` : text;
  return /[",;\s]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** `names` is a Map from a walk to its name. The first character tells Excel that it is UTF-8. */
function sheetText(names) {
  const rows = walks
    .filter((walk) => names.has(walk))
    .map((walk) => ({ ...walk.row, subject: names.get(walk) }))
    .map((row) => draft.columns.map((column) => cell(row[column] ?? "", column)));
  const header = draft.columns.map((column) => cell(column));
  return `\ufeff${[header, ...rows].map((row) => `${row.join(",")}\r\n`).join("")}`;
}

// The user's work, its history, and what the browser keeps of it. A `work` is never changed in
// place: {groups: [{key, name, walks, isOwn}], dropped: Set}, where `isOwn` marks a group that the
// user has arranged. Any other follows the model, also when that regroups on a later run.

const PREFIX = "gaitprivacy name-walks ";
const STORE = PREFIX + draft.key;
const UNDO_STEPS = 1000;

let work, past, future;
let kept; // by a walk's id, also for walks that this run of the draft lacks
let groupCount = 0;

const newGroup = (own, name, isOwn) => ({ key: groupCount++, name, walks: own, isOwn });
const liveWalks = (group) => group.walks.filter((walk) => !work.dropped.has(walk));
const isUnnamed = (group) => !group.name && liveWalks(group).length > 0;

function restore() {
  try {
    kept = JSON.parse(localStorage.getItem(STORE)) ?? {};
  } catch {
    kept = {}; // the first change says that nothing can be kept
  }
  const alike = [...Map.groupBy(walks, (walk) => walk.group).values()];
  const largestFirst = alike.sort((a, b) => b.length - a.length).flat();
  const places = Map.groupBy(largestFirst, (walk) => JSON.stringify(placeOf(walk)));
  const groups = [...places].map(([place, own]) => {
    const { name, first } = JSON.parse(place);
    return newGroup(own, name, Boolean(name || first));
  });
  work = { groups, dropped: new Set(walks.filter((walk) => keptOf(walk)?.isDropped)) };
  [past, future] = [[], []];
}

/** A name that was typed into the sheet itself is newer than anything that the browser knows. */
function keptOf({ id, row }) {
  return !row.subject || kept[id]?.inSheet.includes(row.subject) ? kept[id] : undefined;
}

function placeOf(walk) {
  const name = walk.row.subject ?? "";
  return keptOf(walk)?.place ?? (name ? { name } : { name, model: walk.group });
}

/** Whether the browser took it. `saved` maps walks to the names that have gone into a sheet. */
function keep(saved = new Map()) {
  for (const { name, isOwn, walks: own } of work.groups) {
    for (const walk of own) {
      const names = [...(kept[walk.id]?.inSheet ?? []), walk.row.subject, saved.get(walk)];
      kept[walk.id] = {
        place: isOwn ? { name, first: own[0].id } : undefined,
        isDropped: work.dropped.has(walk) || undefined,
        inSheet: [...new Set(names.filter(Boolean))],
      };
    }
  }
  try {
    localStorage.setItem(STORE, JSON.stringify(kept));
    return true;
  } catch {
    return false;
  }
}

function forgetAll() {
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
  restore();
}

function advance(changes) {
  past = [...past.slice(1 - UNDO_STEPS), work];
  future = [];
  work = { ...work, ...changes };
}

/** Takes the last work of `from`, which is the past or the future. */
function travel(from, to) {
  to.push(work);
  work = from.pop();
}

const replaced = (group, ...others) => work.groups.flatMap((own) => (own === group ? others : [own]));

function without(groups, leaving) {
  return groups.flatMap((group) => {
    const rest = group.walks.filter((walk) => !leaving.has(walk));
    if (rest.length === group.walks.length) return [group];
    return rest.length ? [{ ...group, walks: rest, isOwn: true }] : [];
  });
}

function rename(group, name) {
  advance({ groups: replaced(group, { ...group, name, isOwn: true }) });
}

/** The `chosen` walks become an unnamed group after this one. */
function splitOff(chosen, group) {
  const added = newGroup([...chosen], "", true);
  const groups = replaced(group, group, added);
  advance({ groups: groups.flatMap((own) => (own === added ? [own] : without([own], chosen))) });
}

function moveTo(chosen, group, name) {
  const joined = { ...group, name, walks: [...new Set([...group.walks, ...chosen])], isOwn: true };
  advance({ groups: work.groups.flatMap((own) => (own === group ? [joined] : without([own], chosen))) });
}

/** A Map from each name to its walks, without the dropped ones. */
function namedPeople() {
  const named = Map.groupBy(work.groups.filter((group) => group.name), (group) => group.name);
  const people = [...named].map(([name, groups]) => [name, groups.flatMap(liveWalks)]);
  return new Map(people.filter(([, own]) => own.length));
}

"use strict";
// A word, or one character of a script without spaces, or a punctuation mark.
const UNIT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{N}\p{M}]+|\S/gu;
const MOST_UNITS = 400;

// The places in `units` of their longest common subsequence with `others`.
function sharedPlaces(units, others) {
  const longest = Array.from({ length: units.length + 1 }, () => new Uint16Array(others.length + 1));
  for (let i = units.length - 1; i >= 0; i--) {
    for (let j = others.length - 1; j >= 0; j--) {
      longest[i][j] = units[i] === others[j] ? 1 + longest[i + 1][j + 1] : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const places = new Set();
  for (let i = 0, j = 0; i < units.length && j < others.length; ) {
    if (units[i] === others[j]) {
      places.add(i++);
      j++;
    } else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return places;
}

// For each text, the characters that not all of them have. Texts that are mostly different get no marks.
function differences(texts) {
  const distinct = [...new Set(texts)];
  const split = distinct.map((text) => text.match(UNIT) ?? []);
  const found = new Map();
  if (distinct.length < 2 || split.some((units) => units.length > MOST_UNITS)) return found;
  const common = split.reduce((kept, units) => [...sharedPlaces(kept, units)].map((place) => kept[place]));
  const shortest = Math.min(...split.map((units) => units.length));
  const hasAWord = common.some((unit) => /[\p{L}\p{N}]/u.test(unit));
  if (!hasAWord || common.length < shortest / 2) return found;
  distinct.forEach((text, number) => {
    const shared = sharedPlaces(split[number], common);
    const differs = new Set();
    [...text.matchAll(UNIT)].forEach((match, place) => {
      if (shared.has(place)) return;
      const start = Array.from(text.slice(0, match.index)).length;
      Array.from(match[0]).forEach((_, offset) => differs.add(start + offset));
    });
    found.set(text, differs);
  });
  return found;
}

// The characters from `start` to `end` as nodes, with those in `differs` marked.
function marked(characters, differs, start, end) {
  const stretches = [];
  for (let at = start; at < Math.min(end, characters.length); at++) {
    const isMarked = differs?.has(at) ?? false;
    if (stretches.at(-1)?.isMarked !== isMarked) stretches.push({ isMarked, text: "" });
    stretches.at(-1).text += characters[at];
  }
  return stretches.map(({ isMarked, text }) => (isMarked ? element("mark", "", text) : text));
}

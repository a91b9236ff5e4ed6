// Returns a function that gives a stimulus's line in the list: what sets it apart from those of other items.
function previewer({ items, contexts, context, text, isAsked }) {
  const linesOf = (index) => contexts[context[index]].split("\n").filter((line) => line.trim());
  const itemsWith = new Map();
  for (const [, members] of items) {
    for (const line of new Set(members.flatMap((index) => [...linesOf(index), text[index]]))) {
      itemsWith.set(line, (itemsWith.get(line) ?? 0) + 1);
    }
  }
  function whole(index) {
    const lines = linesOf(index);
    const fewest = Math.min(...lines.map((line) => itemsWith.get(line)));
    if (!isAsked && itemsWith.get(text[index]) <= fewest) return text[index];
    // A prompt's instructions are in many items, and so is a reply such as "Yeah".
    const rare = lines.filter((line) => itemsWith.get(line) <= Math.max(fewest, items.length / 20));
    return (isAsked ? rare : [...rare, text[index]]).join(" / ");
  }
  const opening = items.length > 1 ? sharedOpening(items.map(([, members]) => whole(members[0]))) : "";
  return (index) => {
    const preview = whole(index);
    return opening && preview.startsWith(opening) ? "… " + preview.slice(opening.length) : preview;
  };
}

// The whole words that all the texts begin with, if they are many enough to push the rest out of sight.
function sharedOpening([first, ...others]) {
  const LONGEST_KEPT = 20;
  let length = first.length;
  for (const other of others) while (!other.startsWith(first.slice(0, length))) length--;
  const opening = first.slice(0, first.slice(0, length).lastIndexOf(" ") + 1);
  return opening.length > LONGEST_KEPT ? opening : "";
}

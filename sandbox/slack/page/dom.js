/** Builds an element. Strings among the children become text nodes, never markup. */
export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const byId = (id) => document.getElementById(id);

const drawn = new WeakMap();

/**
 * Shows one child for each item. A child whose item has not changed is left alone, so that an
 * update elsewhere closes no menu and moves no focus.
 */
export function showList(parent, items, draw) {
  const before = drawn.get(parent) ?? new Map();
  const after = new Map(
    items.map((item) => {
      const key = JSON.stringify(item);
      return [key, before.get(key) ?? draw(item)];
    }),
  );
  drawn.set(parent, after);
  for (const [key, child] of before) if (!after.has(key)) child.remove();
  for (const [index, child] of [...after.values()].entries()) {
    if (parent.children[index] !== child)
      parent.insertBefore(child, parent.children[index] ?? null);
  }
}

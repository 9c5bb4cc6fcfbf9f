export const byId = <T extends HTMLElement = HTMLElement>(id: string) => document.getElementById(id) as T;

/** Names become text nodes, never markup. Each option's value is its text. */
export function setOptions(list: HTMLElement, names: readonly string[]): void {
  list.replaceChildren();
  for (const name of names) list.append(new Option(name, name));
}

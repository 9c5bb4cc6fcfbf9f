// The page is described anew at each change, and the DOM is patched to match, so that focus and typing survive.

type Props = Readonly<Record<string, unknown>>;

export interface View {
  readonly tag: string;
  readonly props: Props;
  readonly children: readonly Child[];
}

/** Text always becomes a text node, never markup. */
export type Child = View | string | false | null | undefined | readonly Child[];

export const h = (tag: string, props: Props, ...children: Child[]): View => ({ tag, props, children });

export const byId = <T extends HTMLElement = HTMLElement>(id: string) => document.getElementById(id) as T;

const TYPED = "textarea, input:not([type=checkbox], [type=radio])";

const shownProps = new WeakMap<Node, Props>();

const flatten = (child: Child): (View | string)[] =>
  Array.isArray(child) ? child.flatMap(flatten) : child ? [child as View | string] : [];

function setProps(element: HTMLElement, props: Props): void {
  const before = shownProps.get(element) ?? {};
  for (const name of new Set([...Object.keys(before), ...Object.keys(props)])) {
    const value = props[name];
    if (name === "checked" || (name === "value" && element.matches(`${TYPED}, select`))) {
      // What is being typed stays, unless the state has changed under it.
      const isTyping = element === document.activeElement && element.matches(TYPED) && value === before[name];
      if (!isTyping && Reflect.get(element, name) !== value) Reflect.set(element, name, value ?? "");
    } else if (name.startsWith("on")) Reflect.set(element, name, value ?? null);
    else if (value === before[name]) continue;
    else if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  shownProps.set(element, props);
}

const identify = (tag: string, props: Props = {}) =>
  `${tag} ${props.id ?? props.key ?? ""} ${props.class ?? ""}`;

export function render(parent: HTMLElement, child: Child): void {
  const views = flatten(child);
  const unused = new Map<string, ChildNode[]>();
  for (const node of parent.childNodes) {
    const identity = identify(node.nodeName.toLowerCase(), shownProps.get(node));
    unused
      .set(identity, unused.get(identity) ?? [])
      .get(identity)
      ?.push(node);
  }
  const nodes = views.map((view) => {
    if (typeof view === "string") {
      const text = unused.get(identify("#text"))?.shift() ?? new Text();
      if (text.nodeValue !== view) text.nodeValue = view;
      return text;
    }
    const element = (unused.get(identify(view.tag, view.props))?.shift() ??
      document.createElement(view.tag)) as HTMLElement;
    // A menu's value needs its options.
    render(element, view.children);
    setProps(element, view.props);
    return element;
  });
  for (const node of [...unused.values()].flat()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// The form's controls. Each has a label, perhaps a hint, and shows the problem that is about it.
import type { Session } from "../session.ts";
import { FIELDS } from "../study/question.ts";
import { byId, type Child, h } from "./dom.ts";

export type Option = string | readonly [value: string, text: string];
export type Controls = ReturnType<typeof createControls>;

/** One of `FIELDS`, or any other field with its label. */
export type Field = { hint?: Child } & (
  | { id: keyof typeof FIELDS; label?: string }
  | { id: string; label: string }
);

export const count = (number: number) => number.toLocaleString("en");

/** Spell checkers and autofill may send or store what is typed. */
const QUIET = { spellcheck: "false", autocomplete: "off" };

const partsOf = (option: Option) => (typeof option === "string" ? [option, option] : option);
const targetOf = (event: Event) => event.target as HTMLInputElement;
const labelOf = ({ id, label }: Field) => label ?? FIELDS[id as keyof typeof FIELDS];

/** Each control hands its new value to `set`, and then the page is refreshed. */
export function createControls({ state, refresh, clearProblem }: Session) {
  const problem = state.problem ?? state.desk.survey?.problem;

  const isWrong = (id: string) => problem?.field === id;
  const remarks = ({ id, hint }: { id: string; hint?: Child }) => [
    hint && h("small", { id: `${id}-hint` }, hint),
    isWrong(id) && h("p", { id: `${id}-problem`, class: "problem" }, problem?.message),
  ];
  const described = ({ id, hint }: { id: string; hint?: Child }) => ({
    id,
    "aria-describedby":
      [hint && `${id}-hint`, isWrong(id) && `${id}-problem`].filter(Boolean).join(" ") || undefined,
    "aria-invalid": isWrong(id) && "true",
  });
  const wrap = (field: Field, control: Child) =>
    h(
      "div",
      { class: "field", key: field.id },
      h("label", { for: field.id }, labelOf(field)),
      control,
      remarks(field),
    );
  const then =
    <T>(set: (value: T) => unknown, read: (target: HTMLInputElement) => T) =>
    (event: Event) => {
      set(read(targetOf(event)));
      refresh();
    };
  const group = (field: Field, ...children: Child[]) =>
    h(
      "fieldset",
      { ...described(field), tabindex: -1 },
      h("legend", {}, labelOf(field)),
      remarks(field),
      children,
    );

  function typed(
    tag: string,
    field: Field,
    value: string | undefined,
    set: (value: string) => void,
    props: object,
  ) {
    const oninput = (event: Event) => {
      set(targetOf(event).value);
      clearProblem();
    };
    return wrap(
      field,
      h(tag, { ...described(field), ...QUIET, ...props, value: value ?? "", oninput, onchange: refresh }),
    );
  }

  return {
    refresh,
    described,
    remarks,
    group,

    text: (field: Field, value: string | undefined, set: (value: string) => void, props = {}) =>
      typed("input", field, value, set, props),

    /** Takes its text only once that is complete. */
    entry(field: Field, value: string | undefined, set: (value: string) => unknown) {
      const onchange = then(set, (target) => target.value);
      return wrap(field, h("input", { ...described(field), ...QUIET, value: value ?? "", onchange }));
    },

    number: (field: Field, value: string | undefined, set: (value: string) => void) =>
      typed("input", field, value, set, { type: "number", step: "any" }),

    lines: (field: Field, value: string | undefined, set: (value: string) => void) =>
      typed("textarea", field, value, set, { rows: 4 }),

    menu<T extends string>(
      field: Field,
      options: readonly Option[],
      value: T | undefined,
      set: (value: T) => unknown,
    ) {
      const parts = options.map(partsOf);
      const shown = parts.some(([own]) => own === value) ? value : parts[0][0];
      const onchange = then(set, (target) => target.value as T);
      const items = parts.map(([value, text]) => h("option", { key: value, value }, text));
      return wrap(field, h("select", { ...described(field), value: shown, onchange }, items));
    },

    /** A menu that acts only by its button, since arrow keys change a menu at every step. */
    adder(field: Field, options: readonly Option[], text: string, act: (value: string) => unknown) {
      const items = options.map(partsOf).map(([value, text]) => h("option", { key: value, value }, text));
      const onclick = then(act, () => byId<HTMLSelectElement>(field.id).value);
      const button = h(
        "button",
        { type: "button", id: `${field.id}-button`, "aria-describedby": field.id, onclick },
        text,
      );
      return (
        options.length > 0 &&
        wrap(field, h("div", { class: "beside" }, h("select", described(field), items), button))
      );
    },

    flag(field: Field, checked: boolean | undefined, set: (checked: boolean) => unknown) {
      const onchange = then(set, (target) => target.checked);
      const box = h("input", { ...described(field), type: "checkbox", checked: checked === true, onchange });
      return h("div", { class: "flag", key: field.id }, h("label", {}, box, labelOf(field)), remarks(field));
    },

    ticks(
      field: Field,
      options: readonly Option[],
      ticked: readonly string[] | undefined,
      set: (ticked: string[]) => void,
      ...more: Child[]
    ) {
      const boxes = options.map(partsOf).map(([value, text]) => {
        const others = (ticked ?? []).filter((other) => other !== value);
        const onchange = then(set, ({ checked }) => (checked ? [...others, value] : others));
        const checked = ticked?.includes(value) ?? false;
        return h("label", { key: value }, h("input", { type: "checkbox", value, checked, onchange }), text);
      });
      return group(field, h("div", { class: "choices" }, boxes), more);
    },

    radios<T extends string>(
      field: Field,
      options: readonly Option[],
      chosen: T | undefined,
      set: (value: T) => void,
    ) {
      const buttons = options.map(partsOf).map(([value, text]) => {
        const props = { type: "radio", name: field.id, value, checked: value === chosen };
        return h(
          "label",
          { key: value },
          h("input", { ...props, onchange: then(set, () => value as T) }),
          text,
        );
      });
      return group(field, h("div", { class: "choices" }, buttons));
    },

    button: (text: string, act: () => unknown, props = {}) =>
      h("button", { type: "button", ...props, onclick: then(act, () => undefined) }, text),
  };
}

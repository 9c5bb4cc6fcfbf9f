// Builds a query from named steps.

import { checkLimit } from "../../data/table/limits.ts";
import type { Dialect } from "./dialects.ts";

/** Starts every name that a query makes up. */
export const PREFIX = "ilp_";

const COLUMN_NAME = /(?<![\w"`])ilp_\d+/g;

/** A column comes after `windows` rounds of window functions, and then after `steps` plain SELECTs. */
interface Place {
  readonly windows: number;
  readonly steps: number;
}

interface Definition extends Place {
  readonly name: string;
  readonly sql: string;
  readonly inputs: readonly Definition[];
}

const comparePlaces = (a: Place, b: Place) => a.windows - b.windows || a.steps - b.steps;

export const list = (items: readonly string[]) => `\n    ${items.join(",\n    ")}\n `;

export const defineTable = (name: string, query: string) => `${name} AS (\n  ${query}\n)`;

export const withTables = (tables: readonly string[], query: string) =>
  `WITH ${tables.join(",\n")}\n${query}`;

/**
 * Names values over one set of rows, which SQL can do only by stacking SELECTs. Equal values get one name, and each
 * window function goes in the earliest round that can hold it, so that they share their sorts.
 */
export class Stage {
  readonly dialect: Dialect;
  /** The finished rows, as a table. */
  readonly name: string;
  private readonly bySql = new Map<string, Definition>();
  private readonly byName = new Map<string, Definition>();
  private readonly pinned = new Set<string>();
  private readonly filters: string[] = [];

  constructor(dialect: Dialect, name: string) {
    this.dialect = dialect;
    this.name = PREFIX + name;
  }

  /** Names a value of the tables that the stage reads. */
  read(sql: string): string {
    return this.define(sql, { windows: 0, steps: 0 });
  }

  /** Names a value that is made of named ones, so that it can be used twice and computed once. */
  bind(sql: string): string {
    if (this.byName.has(sql)) return sql;
    return this.define(sql, { windows: this.roundOf(sql), steps: 1 });
  }

  /** As `bind`, for a value that is smaller than those it is made of, and so is best computed before any sort. */
  bindEarly(sql: string): string {
    const name = this.bind(sql);
    this.pinned.add(name);
    return name;
  }

  window(sql: string): string {
    return this.define(sql, { windows: this.roundOf(sql) + 1, steps: 0 });
  }

  followsWindow(sql: string): boolean {
    return this.roundOf(sql) > 0;
  }

  /** Drops the other rows before any window function sees them. */
  keep(condition: string): void {
    if (!this.filters.includes(condition)) this.filters.push(condition);
  }

  /** The stage as entries of a WITH clause. `from` is itself built on `layersBelow` SELECTs. */
  render(from: string, layersBelow = 0): string[] {
    const { label, fence, fencedWhere, mostColumns, mostLayers } = this.dialect;
    const remedy = "Split the work into several queries.";
    checkLimit(this.byName.size, mostColumns, `values in one ${label} query`, remedy);
    const layers = this.layers();
    checkLimit(
      layersBelow + layers.length,
      mostLayers,
      `nested steps in one ${label} query`,
      "Simplify the deepest formula.",
    );
    const selects = layers.map((layer, index) => {
      const columns = layer.map(({ name, sql }) => `${sql} AS ${name}`);
      const isFenced = layer[0].steps > 0;
      return (input: string) =>
        `SELECT${list(index > 0 ? ["*", ...columns] : columns)} FROM ${input}${isFenced ? fence : ""}`;
    });
    if (this.filters.length > 0) {
      const plain = layers.filter(([{ windows }]) => windows === 0).length;
      const condition = this.filters.join(" AND ");
      const where = fencedWhere?.(condition, `${this.name}_kept`) ?? `WHERE ${condition}`;
      selects.splice(plain, 0, (input) => `SELECT * FROM ${input} ${where}`);
    }
    const nameOf = (index: number) =>
      index === selects.length - 1 ? this.name : `${this.name}_${index + 1}`;
    return selects.map((select, index) =>
      defineTable(nameOf(index), select(index > 0 ? nameOf(index - 1) : from)),
    );
  }

  /** Puts off each plain value until a filter or a window needs it, which keeps the rows that are sorted narrow. */
  private schedule(): Definition[] {
    const definitions = [...this.byName.values()];
    const lastRound = Math.max(0, ...definitions.map(({ windows }) => windows));
    const dueIn = new Map(this.inputsOf(this.filters.join(" ")).map(({ name }) => [name, 0]));
    const dueRound = ({ name, windows, steps }: Definition) =>
      steps === 0 || this.pinned.has(name) ? windows : (dueIn.get(name) ?? lastRound);
    for (const definition of [...definitions].reverse()) {
      const round = dueRound(definition) - Number(definition.steps === 0);
      for (const { name } of definition.inputs) dueIn.set(name, Math.min(round, dueIn.get(name) ?? round));
    }
    const placed = new Map<string, Definition>();
    for (const definition of definitions) {
      const windows = dueRound(definition);
      const inputs = definition.inputs.map(({ name }) => placed.get(name));
      const after = Math.max(0, ...inputs.map((input) => (input?.windows === windows ? input.steps : 0)));
      placed.set(definition.name, { ...definition, windows, steps: definition.steps === 0 ? 0 : after + 1 });
    }
    return [...placed.values()].sort(comparePlaces);
  }

  private layers(): Definition[][] {
    const layers: Definition[][] = [];
    for (const definition of this.schedule()) {
      const last = layers.at(-1);
      if (last && comparePlaces(last[0], definition) === 0) last.push(definition);
      else layers.push([definition]);
    }
    return layers;
  }

  /** The columns that `sql` mentions. A user's text never spells a name: see `textSql`. */
  private inputsOf(sql: string): Definition[] {
    return [...new Set(sql.match(COLUMN_NAME))].flatMap((name) => this.byName.get(name) ?? []);
  }

  private roundOf(sql: string): number {
    return Math.max(0, ...this.inputsOf(sql).map(({ windows }) => windows));
  }

  private define(sql: string, place: Place): string {
    const definition = this.bySql.get(sql) ?? {
      ...place,
      sql,
      inputs: place.windows + place.steps > 0 ? this.inputsOf(sql) : [],
      name: PREFIX + (this.bySql.size + 1),
    };
    this.bySql.set(sql, definition);
    this.byName.set(definition.name, definition);
    return definition.name;
  }
}

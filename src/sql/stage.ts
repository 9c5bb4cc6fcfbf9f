import { checkLimit } from "../table/limits.ts";
import type { Dialect } from "./dialect.ts";

/** Starts every name that a query makes up. */
export const PREFIX = "ilp_";

/** A column comes after `windows` rounds of window functions, and then after `steps` plain SELECTs. */
interface Place {
  readonly windows: number;
  readonly steps: number;
}

interface Definition extends Place {
  readonly name: string;
  readonly sql: string;
}

const comparePlaces = (a: Place, b: Place) => a.windows - b.windows || a.steps - b.steps;

export const list = (items: readonly string[]) => `\n    ${items.join(",\n    ")}\n `;

export const defineTable = (name: string, query: string) => `${name} AS (\n  ${query}\n)`;

export const withTables = (tables: readonly string[], query: string) =>
  `WITH ${tables.join(",\n")}\n${query}`;

/**
 * Names values over one set of rows, which SQL can do only by stacking SELECTs. Equal values get one name, and each
 * goes in the earliest layer that can hold it, so that window functions share their sorts.
 */
export class Stage {
  readonly dialect: Dialect;
  /** The finished rows, as a table. */
  readonly name: string;
  private readonly bySql = new Map<string, Definition>();
  private readonly byName = new Map<string, Definition>();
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
    const { windows, steps } = this.placeOf(sql);
    return this.define(sql, { windows, steps: steps + 1 });
  }

  window(sql: string): string {
    return this.define(sql, { windows: this.placeOf(sql).windows + 1, steps: 0 });
  }

  followsWindow(sql: string): boolean {
    return this.placeOf(sql).windows > 0;
  }

  /** Drops the other rows before any window function sees them. */
  keep(condition: string): void {
    this.filters.push(condition);
  }

  /** The stage as entries of a WITH clause. */
  render(from: string): string[] {
    const { label, fence, mostColumns, mostLayers } = this.dialect;
    const remedy = "Split the work into several queries.";
    checkLimit(this.byName.size, mostColumns, `values in one ${label} query`, remedy);
    const layers = this.layers();
    checkLimit(
      layers.length,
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
      selects.splice(plain, 0, (input) => `SELECT * FROM ${input} WHERE ${this.filters.join(" AND ")}`);
    }
    const nameOf = (index: number) =>
      index === selects.length - 1 ? this.name : `${this.name}_${index + 1}`;
    return selects.map((select, index) =>
      defineTable(nameOf(index), select(index > 0 ? nameOf(index - 1) : from)),
    );
  }

  private layers(): Definition[][] {
    const layers: Definition[][] = [];
    for (const definition of [...this.byName.values()].sort(comparePlaces)) {
      const last = layers.at(-1);
      if (last && comparePlaces(last[0], definition) === 0) last.push(definition);
      else layers.push([definition]);
    }
    return layers;
  }

  /** The place of the latest column that `sql` mentions. A user's text never spells a name: see `textSql`. */
  private placeOf(sql: string): Place {
    let latest: Place = { windows: 0, steps: 0 };
    for (const [token] of sql.matchAll(/\w+/g)) {
      const place = this.byName.get(token);
      if (place && comparePlaces(place, latest) > 0) latest = place;
    }
    return latest;
  }

  private define(sql: string, place: Place): string {
    const definition = this.bySql.get(sql) ?? { ...place, sql, name: PREFIX + (this.bySql.size + 1) };
    this.bySql.set(sql, definition);
    this.byName.set(definition.name, definition);
    return definition.name;
  }
}

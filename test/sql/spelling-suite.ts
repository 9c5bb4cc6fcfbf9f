import { expect, it } from "vitest";
import { loadCourse, queryCourse } from "./support.ts";

/** How every engine must treat ids and labels that miss by their spelling, and keys of several columns. */
export function spellingSuite(engine) {
  async function query(events, roster, options = {}) {
    const typesOf = (rows) => rows && Object.fromEntries(Object.keys(rows[0]).map((name) => [name, "text"]));
    const course = { events, eventTypes: typesOf(events), roster, rosterTypes: typesOf(roster) };
    await loadCourse(engine, course);
    return (await queryCourse(engine, course, { variables: { n: "count()" }, ...options })).map(({ n }) => n);
  }

  const people = (...ids) => ids.map((student) => ({ student }));

  it.each(["Pass", "pass ", "pa\u200bss"])("refuses %j for pass, unless it is listed", async (result) => {
    const events = [result, "pass", "fail", null].map((result) => ({ student: "a", result }));
    const counting = (condition) => query(events, undefined, { variables: { n: `count(${condition})` } });
    for (const condition of ['result == "pass"', '"pass" != result', 'oneOf(result, "pass", "merit")'])
      await expect(counting(condition)).rejects.toThrow("only by case");
    expect(await counting(`oneOf(result, "pass", "${result}")`)).toEqual([2]);
    expect(await counting('result != "fail"')).toEqual([2]);
  });

  it("refuses the ids that constructVariables does", async () => {
    const named = (from) => people(...Array.from({ length: 20 }, (_, i) => `s${from + i}`));
    await expect(query(people("a\u200b"), people("a"))).rejects.toThrow("differs from the roster's");
    await expect(query(people("s1", "S1"), undefined)).rejects.toThrow("only by case");
    await expect(query(people("1.23457E+11"), undefined)).rejects.toThrow("rounded");
    await expect(query(named(18), named(0))).rejects.toThrow("Few ids");
  });

  it("joins on several columns", async () => {
    const roster = [
      ["a", "1"],
      ["a", "b|c"],
      ["a|b", "c"],
      ["b", "1"],
    ].map(([term, student]) => ({ term, student }));
    const events = [1, 2, 2, 3, 3, 3].map((row) => ({ ...roster[row], recipient: "1" }));
    const options = { student: ["term", "student"], variables: { n: "count() + 10 * received(count())" } };
    expect((await query(events, roster, options)).sort()).toEqual([1, 10, 2, 33]);
    expect((await query(events, undefined, { student: options.student })).sort()).toEqual([1, 2, 3]);
  });
}

import fc from "fast-check";
import { DateTime } from "luxon";
import { describe, expect, it } from "vitest";
import { readColumn } from "../../src/data/table/read.ts";
import { formatIsoTime, parseIsoTime } from "../../src/data/time/iso.ts";
import { createZone, resolveTimes } from "../../src/data/time/zone.ts";
import { expectRefusal } from "../support/assertions.ts";

describe("ISO times", () => {
  it("agrees with Date from year 0 to 9999", () => {
    fc.assert(
      fc.property(fc.integer({ min: -719_528, max: 2_932_896 }), fc.nat(86_399_999), (day, rest) => {
        const value = day * 86_400_000 + rest;
        expect(parseIsoTime(new Date(value).toISOString())).toEqual({ value, wallClock: false });
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  it("reads each spelling of an offset, and keeps microseconds", () => {
    for (const text of ["10:00+02", "10:00:00+0200", "02:30:00,0-05:30", "08:00 UTC"]) {
      expect(parseIsoTime(`2024-05-01 ${text}`).value).toBe(Date.UTC(2024, 4, 1, 8));
    }
    expect(formatIsoTime(parseIsoTime("2024-05-01T08:00:00.123456").value, true)).toBe(
      "2024-05-01T08:00:00.123456",
    );
  });

  it.each([
    "2023-02-29",
    "1900-02-29",
    "2024-04-31",
    "2024-13-01",
    "2024-01-01T24:01",
    "2024-01-01T10:60",
    "2024-01-01T10:00+25",
    "2024-01-01T",
    "20x4-01-01",
  ])("refuses %s", (text) => expect(parseIsoTime(text)).toBeUndefined());
});

describe("zones", () => {
  it.each(["America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu", "Africa/Casablanca"])(
    "agrees with luxon in %s",
    (name) => {
      const zone = createZone(name);
      for (let instant = Date.UTC(2023, 2, 1); instant < Date.UTC(2023, 11, 1); instant += 5 * 3_600_000) {
        const wallClock = instant + DateTime.fromMillis(instant, { zone: name }).offset * 60_000;
        expect(zone.toWallClock(instant)).toBe(wallClock);
        expect(zone.toWallClock(zone.toInstant(wallClock))).toBe(wallClock);
      }
    },
  );

  it.each(["America/New_York", "Europe/Amsterdam", "Africa/Monrovia", "Pacific/Apia", "Europe/London"])(
    "agrees with luxon on old dates and odd offsets in %s",
    (name) => {
      const zone = createZone(name);
      for (let year = 1600; year < 2100; year += 7) {
        const instant = Date.UTC(year, year % 12, 15);
        const { offset } = DateTime.fromMillis(instant, { zone: name });
        expect(zone.toWallClock(instant) - instant).toBe(Math.round(offset * 60_000));
      }
    },
  );

  it("changes its offset at the very millisecond", () => {
    const change = Date.UTC(2024, 2, 10, 7);
    const zone = createZone("America/New_York");
    expect([change - 1, change].map((instant) => (zone.toWallClock(instant) - instant) / 3_600_000)).toEqual([
      -5, -4,
    ]);
  });

  it("moves a skipped reading forward, takes the earlier of two, and leaves instants alone", () => {
    const time = readColumn(
      { time: ["2024-03-10T02:30", "2024-11-03T01:30", "2024-11-03T01:30Z", null] },
      "time",
    );
    expect([...resolveTimes(time, createZone("America/New_York"))]).toEqual([
      Date.UTC(2024, 2, 10, 7, 30),
      Date.UTC(2024, 10, 3, 5, 30),
      Date.UTC(2024, 10, 3, 1, 30),
      Number.NaN,
    ]);
  });

  it("refuses an unknown zone", () =>
    expectRefusal(() => createZone("Mars/Olympus"), "invalid-option", "Mars"));
});

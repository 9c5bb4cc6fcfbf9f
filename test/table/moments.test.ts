import { describe, expect, it } from "vitest";
import { createRandom } from "../../src/core/random.ts";
import { createMoments, moments, readMoments } from "../../src/data/moments.ts";
import { expectClose, expectPlainData, expectRefusal } from "../support/assertions.ts";

const data = { x: [1, 2, 6, null], y: [2, 4, 3, 5] };

describe("moments", () => {
  it("refuses a missing cell unless told to drop its row", () => {
    expectRefusal(() => moments(data), "missing-value", '"x"', "row 4");
    const found = moments(data, { missing: "drop" });
    expect(found).toMatchObject({
      rows: 3,
      means: [3, 3],
      covariance: [
        [7, 0.5],
        [0.5, 1],
      ],
    });
    expectPlainData(found);
  });

  it("removes the bias of dropping rows, by full-information likelihood", () => {
    const random = createRandom(1);
    const x = Array.from({ length: 4000 }, () => random.normal());
    const y = x.map((value) => (value < -0.3 ? null : value + 0.5 * random.normal()));
    expect(moments({ x, y }, { missing: "drop" }).means[1]).toBeGreaterThan(0.5);
    const { means, covariance, rows } = moments({ x, y }, { missing: "ml" });
    expectClose([means[1], covariance[1][1], rows], [0, 1.25, 4000], 0.07);
  });

  it("names two columns that are never seen together", () => {
    const apart = { a: [1, 2, 4, null, null, null], b: [null, null, null, 1, 5, 2] };
    expectRefusal(() => moments(apart, { missing: "ml" }), "too-few-rows", '"a" and "b"');
  });
});

describe("createMoments", () => {
  const given = (covariance) => () => createMoments({ names: ["a", "b"], covariance, rows: 10 });

  it("Covariance input: refuses asymmetric, indefinite and misshapen matrices", () => {
    expectRefusal(
      given([
        [1, 0.5],
        [0.4, 1],
      ]),
      "malformed-data",
      "0.5",
    );
    expectRefusal(
      given([
        [1, 2],
        [2, 1],
      ]),
      "malformed-data",
      "indefinite",
    );
    expectRefusal(given([[1], [0.5, 1]]), "malformed-data", "covariance[0]");
  });

  it("Covariance input: is matched by name", () => {
    const { covariance } = readMoments(
      given([
        [4, 1],
        [1, 9],
      ])(),
      { names: ["b", "a"] },
    );
    expect([...covariance]).toEqual([9, 1, 1, 4]);
  });
});

import { it } from "vitest";
import { column, constructVariables } from "../../src/index.ts";
import { expectClose } from "../support/assertions.ts";
import { tables } from "./data.ts";
import { describePeer } from "./support.ts";

const term = { start: "2024-01-08T00:00Z", cutoff: "2024-02-05T00:00Z", zone: "Europe/Athens" };

describePeer("variables", (cases) => {
  it.each(Object.entries(cases))("%s", (value, expected) => {
    expectClose(
      column(constructVariables(tables.events, { ...term, variables: { value } }), "value"),
      expected,
    );
  });
});

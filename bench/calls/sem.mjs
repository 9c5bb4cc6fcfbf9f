import { createTable, fitSem } from "@ilp/causal";
import { createRandom, readTable, series, withHoles } from "../support/every-draw.mjs";

/** Factors with five indicators each. */
function drawScales({ rows, columns, groups = 2, clusters = 50, missing = 0, levels, file }) {
  if (file)
    return { data: readTable(file), model: "f =~ x1 + x2 + x3\ng =~ x4 + x5 + x6\nh =~ x7 + x8 + x9" };
  const random = createRandom();
  const general = series(rows, random.normal);
  const factors = series(columns / 5, () => general.map((own) => 0.5 * own + random.normal()));
  const cut = (value) => Math.min(levels - 1, Math.max(0, Math.floor((levels * (value + 2.5)) / 5)));
  const indicators = series(columns, (at) => {
    const cells = factors[Math.floor(at / 5)].map((own) => own + random.normal());
    return [`x${at}`, withHoles(levels ? cells.map(cut) : cells, missing, random)];
  });
  const data = createTable({
    ...Object.fromEntries(indicators),
    group: series(rows, (row) => `g${row % groups}`),
    school: series(rows, (row) => `s${row % clusters}`),
  });
  const model = factors.map((_, at) => `f${at} =~ ${series(5, (own) => `x${5 * at + own}`).join("+")}`);
  return { data, model: model.join("\n") };
}

export const INPUTS = {
  scales: { dimensions: { rows: 2000, columns: 15 }, build: drawScales },
  scalesWithHoles: {
    dimensions: { missing: 0.03, rows: 1000, columns: 10 },
    files: ["sem/holzinger-swineford-missing.csv"],
    build: drawScales,
  },
  groupedScales: {
    dimensions: { groups: 5, clusters: 1000 },
    build: (size) => drawScales({ ...size, rows: 20_000, columns: 10 }),
  },
  ratings: { dimensions: { rows: 2000, columns: 10, levels: 3 }, build: drawScales },
  semFits: {
    from: "scales",
    build: ({ data, model }) => ({
      data,
      fits: [model, `${model}\nx0 ~~ x1`].map((own) => fitSem(data, own)),
    }),
  },
};

const fitWith =
  (options) =>
  (run, { data, model }) =>
    run(data, model, options);

export const BY_INPUT = {
  numbers: { fitSem: (run, { data, graph }) => run(data, graph) },
  scales: {
    fitSem: fitWith({}),
    "fitSem/robust": fitWith({ estimator: "mlr" }),
    "fitSem/modification": fitWith({ modificationIndices: true }),
  },
  scalesWithHoles: { fitSem: fitWith({ missing: "ml" }) },
  groupedScales: {
    "fitSem/groups": fitWith({ group: "group", groupEqual: ["loadings"] }),
    "fitSem/clusters": fitWith({ cluster: "school" }),
  },
  ratings: { fitSem: fitWith({ ordered: true }) },
  semFits: {
    factorScores: (run, { fits, data }) => run(fits[0], data),
    compareSem: (run, { fits }) => run(...fits),
    plotPathDiagram: (run, { fits }) => run(fits[0]),
  },
};

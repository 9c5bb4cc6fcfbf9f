import { it } from "vitest";
import {
  column,
  comparePartitions,
  fitAfm,
  fitBkt,
  fitGmm,
  fitLogisticTracing,
  fitRasch,
  predictAfm,
  predictLogisticTracing,
  scorePredictions,
  silhouette,
  traceBkt,
} from "../../src/index.ts";
import { expectClose } from "../support/assertions.ts";
import { tables } from "./data.ts";
import { byField, describePeer, expectFields } from "./support.ts";

const { blobs, practice, tracing } = tables;
const firstPredictions = (table) => column(table, "pCorrect").slice(0, 12);
const sortedBy = (key, records) => byField(records.toSorted((a, b) => (a[key] < b[key] ? -1 : 1)));

describePeer("bkt", (cases) => {
  const named = (prefix) => Object.entries(cases).filter(([name]) => name.startsWith(prefix));

  it.each(named("fit"))("%s", (_, { skill, forget, logLikelihood, parameters }) => {
    const found = fitBkt(tracing, { forget, shrinkage: 0 }).skills.find((fit) => fit.skill === skill);
    expectClose(found.logLikelihood, logLikelihood, 1e-6);
    expectFields(found, parameters, 1e-4);
  });

  it.each(named("trace"))("%s", (_, { parameters, answers, ...expected }) => {
    expectFields(traceBkt(parameters, answers), expected, 1e-9);
  });
});

describePeer("afm", ({ none, datashop, rasch }) => {
  it("without a penalty", () => {
    const model = fitAfm(practice, { penalty: "none" });
    const predicted = firstPredictions(predictAfm(model, practice));
    expectFields({ ...model, ...sortedBy("skill", model.skills), predicted }, none, 1e-6);
  });

  it("with DataShop's penalty", () => {
    const { skills, students } = fitAfm(practice);
    expectFields({ ...sortedBy("skill", skills), ...sortedBy("student", students) }, datashop, 1e-6);
  });

  it("Rasch by joint maximum likelihood", () => {
    const model = fitRasch(practice, { penalty: "none" });
    expectFields({ ...model, ...sortedBy("item", model.items) }, rasch, 1e-6);
  });
});

describePeer("learning", (cases) => {
  const points = blobs.x.map((x, row) => [x, blobs.y[row], blobs.z[row]]);

  it("performance factors analysis", () => {
    const model = fitLogisticTracing(practice, { preset: "pfa" });
    const predicted = firstPredictions(predictLogisticTracing(model, practice));
    expectFields({ ...sortedBy("skill", model.skills), predicted }, cases.pfa, 1e-6);
  });

  it("Rasch with its priors", () => {
    const { items, students } = fitRasch(practice);
    expectFields({ ...sortedBy("item", items), ...sortedBy("student", students) }, cases.rasch, 1e-6);
  });

  it.each(["full", "tied", "diag", "spherical"])("a mixture with %s covariances", (covariance) => {
    const model = fitGmm(points, { components: 3, covariance, tolerance: 1e-12 });
    expectFields(
      { ...model, memberships: model.memberships.slice(0, 4) },
      cases[`mixture ${covariance}`],
      1e-4,
    );
  });

  it("silhouettes", () => {
    const { mean, values } = silhouette(points, blobs.guess);
    expectFields({ mean, values: values.slice(0, 8) }, cases.silhouette);
  });

  it("agreement of partitions", () =>
    expectFields(comparePartitions(blobs.group, blobs.guess), cases.partitions));

  it("scores of tied predictions", () => expectFields(scorePredictions(blobs), cases.predictions));
});

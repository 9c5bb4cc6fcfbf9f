// The three experiments of Cen, Koedinger and Junker (2006), on a simulated geometry tutor.
import { type Afm, compareSkillModels, fitAfm, type Lfa, lfa, mergeSkills, simulateAfm } from "@ilp/causal";

// The course's labels are wrong twice: composing backward is a skill of its own,
// and a trapezoid's base and height are found by one and the same skill.
const { log, truth } = simulateAfm({
  students: 120,
  itemsPerSkill: 10,
  skills: {
    "circle-area": { intercept: 0.2, slope: 0.22 },
    "circle-radius": { intercept: -1.1, slope: 0.25 },
    compose: { intercept: 1.4, slope: 0 },
    "rectangle-area": { intercept: 2.9, slope: 0.1 },
    "trapezoid-base": { intercept: -2.4, slope: 0.14 },
    "trapezoid-height": { intercept: -2.4, slope: 0.14 },
  },
  factors: { direction: ["forward", "backward"], figure: ["alone", "embedded"] },
  splits: [{ skill: "compose", factor: "direction", value: "backward", intercept: -2.2, slope: 0.7 }],
  merges: [["trapezoid-base", "trapezoid-height"]],
});

const round = (value: number | null, digits = 2) => (value === null ? null : Number(value.toFixed(digits)));
const describeFit = ({ aic, bic, mad }: Afm) =>
  `AIC ${round(aic, 1)}, BIC ${round(bic, 1)}, MAD ${round(mad, 3)}`;

function showSkills(model: Afm): void {
  console.table(
    model.skills.map((skill) => ({
      skill: skill.skill,
      intercept: round(skill.intercept),
      slope: round(skill.slope),
      opportunities: round(skill.meanOpportunities, 1),
      initial: round(skill.initialProbability),
      mean: round(skill.meanProbability),
      final: round(skill.finalProbability),
      verdict: skill.verdict,
      change: skill.practiceChange,
    })),
  );
}

function showSearch({ start, best, modelsScored, crossValidation }: Lfa): void {
  console.log(
    `Scored ${modelsScored} models.\n  Start: ${describeFit(start)}\n  Best:  ${describeFit(best.model)}`,
  );
  for (const { description } of best.operations) console.log(`  - ${description}`);
  for (const fold of crossValidation) {
    console.log(`  RMSE by ${fold.by}: ${round(fold.start.rmse, 4)} to ${round(fold.best.rmse, 4)}`);
  }
}

console.log("1. Describe the existing skill model");
const existing = fitAfm(log);
console.log(describeFit(existing));
showSkills(existing);

console.log("\n2. Improve it by splits");
const improved = lfa(log, { factors: ["direction", "figure"], operators: ["split"] });
showSearch(improved);
showSkills(improved.best.model);

console.log("\n3. Merge skills, and see which distinctions the search recovers");
const merged = mergeSkills(log, {
  into: { circle: ["circle-area", "circle-radius"], trapezoid: ["trapezoid-base", "trapezoid-height"] },
});
const recovered = lfa(merged.log, {
  factors: ["direction", "figure", ...merged.factors],
  operators: ["split"],
});
showSearch(recovered);

console.log("\nAll the models beside the truth");
const { models } = compareSkillModels(log, {
  models: {
    existing: "skill",
    improved: improved.best.skillModel,
    recovered: recovered.best.skillModel,
    truth: truth.skillModel,
  },
});
for (const { name, model } of models)
  console.log(`  ${name}: ${model.skills.length} skills, ${describeFit(model)}`);

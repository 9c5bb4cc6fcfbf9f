// One call into each part of the library, and through each dependency. Every runtime runs this file.
export function runWorkload(causal) {
  const { students, events, options } = causal.simulateCourse({ seed: 2, students: 300 });
  const study = causal.analyze(causal.parseCsv(causal.toCsv(students)), options);
  const hours = causal.constructVariables(events, {
    variables: { hour: "mean(hour())" },
    zone: "Asia/Kathmandu",
  });
  const dag = causal.randomDag(40, { seed: 2 });
  const { data } = causal.randomData(dag, { rows: 500, seed: 2 });
  const [{ from: treatment, to: outcome }] = dag.edges;
  const answers = causal.simulateTutor({ students: 60, seed: 2 }).log;
  const steps = causal.simulateAfm({ students: 40, seed: 2 }).log;
  return JSON.stringify({
    exports: Object.keys(causal).sort(),
    study,
    summary: causal.summary(study),
    figure: causal.plot(study).svg,
    hours: causal.toRows(hours),
    moments: causal.moments(data),
    graphs: [causal.pc, causal.fci, causal.ges, causal.boss].map((search) => search(data).graph),
    sem: causal.fitSem(data, dag).fit,
    effect: causal.estimateEffect(data, { graph: dag, treatment, outcome }),
    bkt: causal.fitBkt(answers).skills,
    afm: causal.fitAfm(steps).skills,
    clusters: causal.clusterItems(steps, { clusters: 3 }).items.map(({ cluster }) => cluster),
  });
}

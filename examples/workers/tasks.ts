// The tasks of worker-pool.ts. A function cannot be sent to a worker, so the search is named here.
import { type BootstrapGraphOptions, bootstrapGraph, boss, type Data, fitBkt } from "@ilp/causal";

export function bootstrap({ data, ...options }: { data: Data } & BootstrapGraphOptions) {
  return bootstrapGraph(data, (resample) => boss(resample), options);
}

export function fitSkills({ log, skills }: { log: Data; skills?: string[] }) {
  return fitBkt(log, { skills });
}

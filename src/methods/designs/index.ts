export { type TrialPower, type TrialPowerOptions, trialPower } from "./power/power.ts";

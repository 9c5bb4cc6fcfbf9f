export { type ReportOptions, renderReport, summary } from "./report.ts";

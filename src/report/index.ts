export {
  type Display,
  display,
  type Reportable,
  type ReportOptions,
  renderReport,
  summary,
} from "./report.ts";

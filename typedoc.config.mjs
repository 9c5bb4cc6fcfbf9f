import { load as manual } from "./scripts/site/plugin.mjs";

export default {
  entryPoints: ["src/index.ts"],
  plugin: ["typedoc-plugin-missing-exports", manual],
  placeInternalsInOwningModule: true,
  theme: "manual",
  router: "manual",
  customCss: "scripts/site/style.css",
  customJs: "scripts/site/search.js",
  out: "site",
  headings: { readme: false },
  visibilityFilters: {},
  includeHierarchySummary: false,
  useFirstParagraphOfCommentAsSummary: true,
  hideGenerator: true,
  excludeExternals: true,
  disableSources: true,
  skipErrorChecking: true,
  treatWarningsAsErrors: true,
};

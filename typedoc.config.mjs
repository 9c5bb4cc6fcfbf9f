import { Converter, ReflectionKind } from "typedoc";
import { modules, subpaths } from "./scripts/manifest.mjs";

/** Typedoc names a module after its folder, but users know it by its subpath. */
function nameBySubpath(app) {
  app.converter.on(Converter.EVENT_RESOLVE_BEGIN, ({ project }) => {
    for (const page of project.getChildrenByKind(ReflectionKind.Module))
      page.name = modules.find(({ folder }) => folder === page.name)?.subpath ?? page.name;
  });
}

export default {
  entryPoints: subpaths.map(({ source }) => source),
  projectDocuments: ["docs/**/*.md"],
  plugin: ["typedoc-plugin-missing-exports", nameBySubpath],
  out: "site",
  excludeExternals: true,
  disableSources: true,
  skipErrorChecking: true,
  treatWarningsAsErrors: true,
};

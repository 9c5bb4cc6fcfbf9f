// Arranges the reference: each function's page, and the index of functions by the tasks in modules.json.
import { Comment, DocumentReflection, ReflectionKind } from "typedoc";
import { subpaths } from "../manifest.mjs";

const text = (text) => ({ kind: "text", text });
const linkTo = (target, tag = "@link") => ({ kind: "inline-tag", tag, text: target.name, target });
const listOf = (links) => links.flatMap((link, at) => (at === 0 ? [link] : [text(", "), link]));

const commentsOf = (member) => [member, ...(member.signatures ?? [])].flatMap(({ comment }) => comment ?? []);
const summaryOf = (member) => commentsOf(member).find(({ summary }) => summary.length > 0);

function firstSentence(comment) {
  const parts = comment.getShortSummary(true);
  const end = /(?<=(?<!\b(?:vs|al|e\.g|i\.e))\.)\s/;
  const last = parts.findIndex((part) => part.kind === "text" && end.test(part.text));
  const kept = last < 0 ? parts : [...parts.slice(0, last), text(parts[last].text.split(end)[0])];
  return kept.map((part) => ({ ...part, text: part.text.replaceAll("\n", " ") }));
}

/** The tasks in the order of their guides, each with the functions and classes that its subpath exports. */
export function listTasks(project, program, guides) {
  const checker = program.getTypeChecker();
  const members = project.getChildrenByKind(ReflectionKind.Function | ReflectionKind.Class);
  const tasks = subpaths.map(({ name, source, task, guide }) => {
    const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(source)));
    const page = guides.find(({ path }) => path === `docs/${guide}.md`);
    if (!task || !page) throw new Error(`In modules.json, give ${name} a task and a guide that exists.`);
    return {
      title: task,
      subpath: name.replace(".", project.name),
      guide: page,
      members: members.filter((member) => exported.some(({ name }) => name === member.name)),
    };
  });
  return tasks.sort((a, b) => guides.indexOf(a.guide) - guides.indexOf(b.guide));
}

/** What the reference lacks, as a sentence for each function. */
export const findGaps = (members) =>
  members.flatMap((member) => {
    const hasExample = commentsOf(member).some((comment) => comment.getTag("@example"));
    const lacking = [...(summaryOf(member) ? [] : ["summary"]), ...(hasExample ? [] : ["@example"])];
    return lacking.map((part) => `${member.name} has no ${part}.`);
  });

export function addIndex(project, tasks) {
  const content = [
    text(
      "# Functions by task\n\nImport any of them from the package's root, or from the subpath of its task. ",
    ),
    text("A function's page lists its options, and links to the types that it takes and returns."),
    ...tasks.flatMap(({ title, subpath, guide, members }) => [
      ...[text(`\n\n## ${title}\n\n\`${subpath}\` · Guide: `), linkTo(guide), text("\n\n| | |\n|---|---|")],
      ...members.flatMap((member) => {
        const comment = summaryOf(member);
        const sentence = comment ? firstSentence(comment) : [];
        const cell = sentence.map((part) => ({ ...part, text: part.text.replaceAll("|", "\\|") }));
        return [text("\n| "), linkTo(member, "@linkcode"), text(" | "), ...cell];
      }),
    ]),
  ];
  const index = new DocumentReflection("Functions by task", project, content, {});
  project.addChild(index);
  project.registerReflection(index, undefined, undefined);
  return Object.assign(index, { path: "functions/index" });
}

/** Puts a function's example and guides right under its summary, where TypeDoc would put them below every option. */
export function leadWithExamples(members, tasks, guides) {
  const texts = new Map(guides.map((guide) => [guide, Comment.combineDisplayParts(guide.content)]));
  for (const member of members) {
    const { subpath, guide } = tasks.find((task) => task.members.includes(member));
    const calling = guides.filter((page) => RegExp(`(?<![\\w.])${member.name}\\(`).test(texts.get(page)));
    const links = [...new Set([guide, ...calling])].slice(0, 4).map((page) => linkTo(page));
    for (const comment of commentsOf(member)) {
      comment.summary.push(
        ...comment.getTags("@example").flatMap(({ content }) => [text("\n\n"), ...content]),
      );
      comment.removeTags("@example");
    }
    summaryOf(member)?.summary.push(text(`\n\nIn \`${subpath}\`. Guides: `), ...listOf(links));
  }
}

/** Lists the fields of a type of options on the page of each function that takes it. */
export function expandOptions(project) {
  for (const type of project.getChildrenByKind(ReflectionKind.Interface | ReflectionKind.TypeAlias)) {
    if (!/(Options?|Target)$/.test(type.name)) continue;
    const summary = ({ comment }) => Comment.combineDisplayParts(comment?.summary);
    const isInherited = type.extendedTypes?.some(
      ({ reflection }) => reflection && summary(reflection) === summary(type),
    );
    if (!type.comment || isInherited) type.comment = new Comment();
    type.comment.modifierTags.add("@expand");
  }
}

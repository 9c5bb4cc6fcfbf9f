// Findings as changes to one level of the map.

import { compareText } from "../../../core/names.ts";
import { counted, quote, quoteAll } from "../../../core/wording.ts";
import { type MapProposal, nameSkill, type PresentMap } from "../../afm/proposals/proposal.ts";
import type { Findings, MapLevel, MapMerge, MapSplit, MisplacedItem } from "./findings.ts";

export type Finding = MisplacedItem | MapSplit | MapMerge;

export function groupFindings(findings: readonly Finding[]): Findings {
  return {
    misplaced: findings.filter((finding) => "suggested" in finding),
    splits: findings.filter((finding) => "parts" in finding),
    merges: findings.filter((finding) => "labels" in finding),
  };
}

interface ItemChange extends Omit<MapProposal, "gain" | "curves"> {
  readonly finding: Finding;
}

/** A map with one row per item. */
export interface ItemMap extends PresentMap {
  readonly rows: readonly { readonly item: string; readonly skill: string }[];
}

export function toItemMap(labelOf: ReadonlyMap<string, string>): ItemMap {
  const rows = [...labelOf].sort(([a], [b]) => compareText(a, b)).map(([item, skill]) => ({ item, skill }));
  return { rows, skill: "skill" };
}

export function listChanges(
  { rows }: ItemMap,
  { misplaced, splits, merges }: Findings,
  clustered: readonly Pick<MapLevel["items"][number], "item" | "cluster">[],
): ItemChange[] {
  const clusterOf = new Map(clustered.map(({ item, cluster }) => [item, cluster]));
  const taken = new Set(rows.map(({ skill }) => skill));
  const freeName = (wanted: string) => {
    const name = nameSkill(wanted, taken);
    taken.add(name);
    return name;
  };
  const rowsWhere = (holds: (row: ItemMap["rows"][number]) => boolean) =>
    [...rows.keys()].filter((row) => holds(rows[row]));
  const rowOfItem = new Map(rows.map(({ item }, row) => [item, [row]]));
  const suggestions = new Map(misplaced.map(({ item, suggested }) => [item, suggested]));
  // An item that is moved to a label goes with it through a split or a merge.
  const rowsOf = (label: string) =>
    rowsWhere(({ item, skill }) => skill === label || suggestions.get(item) === label);
  const itemsOf = (labels: readonly string[]) =>
    rows.filter(({ skill }) => labels.includes(skill)).map(({ item }) => item);

  const move = (finding: MisplacedItem): ItemChange => {
    const { item, mapped: from, suggested: into } = finding;
    return {
      finding,
      name: freeName(`${item} to ${into}`),
      op: "move",
      description: `Move ${quote(item)} from ${quote(from)} to ${quote(into)}.`,
      items: [item],
      edits: [{ from, into, rows: rowOfItem.get(item) ?? [] }],
    };
  };
  const split = (finding: MapSplit): ItemChange => {
    const { label: from, parts } = finding;
    const partOf = (row: number) =>
      Math.max(
        0,
        parts.findIndex(({ cluster }) => cluster === clusterOf.get(rows[row].item)),
      );
    const groups = parts.slice(0, 4).map(({ items }) => quoteAll(items, 6));
    return {
      finding,
      name: freeName(`${from} by cluster`),
      op: "split",
      description: `Split ${quote(from)} into ${counted(parts.length, "skill")}: ${groups.join("; ")}${parts.length > groups.length ? "; and others" : ""}.`,
      items: itemsOf([from]),
      edits: parts.map((_, part) => ({
        from,
        into: freeName(`${from} (${part + 1})`),
        rows: rowsOf(from).filter((row) => partOf(row) === part),
      })),
    };
  };
  const merge = (finding: MapMerge): ItemChange => {
    const { labels } = finding;
    const into = freeName(labels.join(" + "));
    return {
      finding,
      name: into,
      op: "merge",
      description: `Merge ${quote(labels[0])} with ${quoteAll(labels.slice(1))}.`,
      items: itemsOf(labels),
      edits: labels.map((from) => ({ from, into, rows: rowsOf(from) })),
    };
  };
  return [...misplaced.map(move), ...splits.map(split), ...merges.map(merge)];
}

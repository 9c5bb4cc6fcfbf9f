import { extent } from "../numeric/summary.ts";
import { formatNumber, roundStep } from "./numbers.ts";
import { type Label, oneLine } from "./text.ts";

export interface Axis {
  readonly title: string;
  /** Shares from 0 to 1, shown as percentages. */
  readonly percent?: boolean;
  /** Ticks only at whole numbers. */
  readonly whole?: boolean;
}

interface Scale {
  readonly domain: readonly [number, number];
  readonly ticks: readonly { readonly value: number; readonly label: Label }[];
  /** From 0 at the low end to 1 at the high end. */
  readonly share: (value: number) => number;
}

/** Round ticks that span the values, about `count` steps apart. */
export function createScale(values: readonly number[], axis: Axis, count: number): Scale {
  let [least, most] = axis.percent || values.length === 0 ? [0, 1] : extent(values);
  if (most - least <= 1e-9 * Math.abs(most)) {
    const pad = axis.whole ? 1 : Math.abs(most) / 10 || 1;
    [least, most] = [least - pad, most + pad];
  }
  const step = axis.percent ? 0.25 : Math.max(axis.whole ? 1 : 0, roundStep((most - least) / count));
  const [first, last] = [Math.floor(least / step + 1e-9), Math.ceil(most / step - 1e-9)];
  const ticks = Array.from({ length: last - first + 1 }, (_, index) => {
    const value = (first + index) * step;
    const digits = step >= 1 && Math.abs(value) < 1e9 ? 3 : 12;
    return { value, label: oneLine(axis.percent ? `${100 * value}%` : formatNumber(value, digits)) };
  });
  const [low, high] = [first * step, last * step];
  return { domain: [low, high], ticks, share: (value) => (value - low) / (high - low) };
}

export const widestTick = ({ ticks }: Scale): number => Math.max(...ticks.map(({ label }) => label.width));

/** The ticks whose labels fit along `length` pixels with `room` for each, zero among them. */
export function spacedTicks(scale: Scale, length: number, room = widestTick(scale) + 6): Scale["ticks"] {
  const stride = Math.ceil(room / (length / (scale.ticks.length - 1)));
  const zero = Math.max(
    0,
    scale.ticks.findIndex(({ value }) => value === 0),
  );
  return scale.ticks.filter((_, index) => (index - zero) % stride === 0);
}

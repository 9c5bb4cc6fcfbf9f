// A four-layer autoencoder whose matrices stay in the product kernel's memory while it trains.
import { defineKernel } from "../../../numeric/kernels/kernel.ts";
import { KERNEL_BYTES } from "../../../numeric/kernels/product.generated.ts";
import { addProductPlain, type ProductKernel } from "../../../numeric/linalg/product.ts";

/** A matrix in the kernel's memory, padded with zeros to whole tiles. */
export interface Sheet {
  readonly at: number;
  readonly rows: number;
  readonly columns: number;
  readonly height: number;
  readonly stride: number;
}

export interface Layer {
  /** Outputs × inputs. */
  readonly weights: Sheet;
  readonly biases: Sheet;
  readonly input: Sheet;
  readonly output: Sheet;
  /** The loss's derivative by each output. */
  readonly slopes: Sheet;
  /** Room for transposes. */
  readonly turnedInput: Sheet;
  readonly turnedSlopes: Sheet;
  readonly turnedWeights: Sheet;
}

interface NetworkShape {
  readonly rows: number;
  readonly inputs: number;
  readonly hidden: number;
  readonly latent: number;
  /** Whether the encoder also gives a log variance per code. */
  readonly variational: boolean;
}

export interface Network {
  readonly kernel: ProductKernel;
  /** Begins with the parameters, then their gradients, then Adam's two averages. */
  readonly heap: Float64Array;
  readonly parameters: number;
  readonly layers: readonly Layer[];
}

/** Apart from the workspace of one-off products, which would overwrite the weights. */
const networkWorkspace = /* @__PURE__ */ defineKernel(KERNEL_BYTES, addProductPlain);

/** A network of zeros, valid until the next is created. */
export function createNetwork({ rows, inputs, hidden, latent, variational }: NetworkShape): Network {
  let used = 0;
  const allot = (count: number, columns: number): Sheet => {
    const sheet = { at: used, rows: count, columns, height: (count + 3) & ~3, stride: (columns + 1) & ~1 };
    used += sheet.height * sheet.stride;
    return sheet;
  };
  const sizes = [
    [inputs, hidden],
    [hidden, variational ? 2 * latent : latent],
    [latent, hidden],
    [hidden, inputs],
  ];
  const trained = sizes.map(([from, to]) => ({ weights: allot(to, from), biases: allot(1, to) }));
  const parameters = used;
  used *= 4;
  const layers: Layer[] = [];
  for (const [index, [from, to]] of sizes.entries()) {
    layers.push({
      ...trained[index],
      input: index % 2 === 0 ? allot(rows, from) : layers[index - 1].output,
      output: allot(rows, to),
      slopes: allot(rows, to),
      turnedInput: allot(from, rows),
      turnedSlopes: allot(to, rows),
      turnedWeights: allot(from, to),
    });
  }
  const { functions, buffer } = networkWorkspace(8 * used);
  return { kernel: functions, heap: new Float64Array(buffer, 0, used).fill(0), parameters, layers };
}

export function writeSheet(
  heap: Float64Array,
  { at, rows, columns, stride }: Sheet,
  values: ArrayLike<number>,
): void {
  for (let i = 0; i < rows; i++)
    for (let j = 0; j < columns; j++) heap[at + i * stride + j] = values[i * columns + j];
}

export function readSheet(heap: Float64Array, { at, rows, columns, stride }: Sheet): Float64Array {
  const values = new Float64Array(rows * columns);
  for (let i = 0; i < rows; i++)
    for (let j = 0; j < columns; j++) values[i * columns + j] = heap[at + i * stride + j];
  return values;
}

function turn(heap: Float64Array, { at, rows, columns, stride }: Sheet, target: Sheet): void {
  for (let j = 0; j < columns; j++) {
    const to = target.at + j * target.stride;
    for (let i = 0; i < rows; i++) heap[to + i] = heap[at + i * stride + j];
  }
}

export function loadInput({ heap, layers }: Network, values: ArrayLike<number>): void {
  writeSheet(heap, layers[0].input, values);
  turn(heap, layers[0].input, layers[0].turnedInput);
}

/** Writes ABᵀ at `target`. */
function multiplyInto({ kernel, heap }: Network, a: Sheet, b: Sheet, target: number): void {
  const width = (b.rows + 1) & ~1;
  heap.fill(0, target, target + a.height * width);
  kernel.addProduct(a.at, b.at, target, a.height, width, a.stride, false);
}

/** Applies a layer; the first of each pair is rectified. */
export function forward(network: Network, index: number): void {
  const { heap } = network;
  const { input, weights, biases, output } = network.layers[index];
  multiplyInto(network, input, weights, output.at);
  const { rows, columns, stride } = output;
  const isRectified = index % 2 === 0;
  for (let i = 0, row = output.at; i < rows; i++, row += stride) {
    for (let j = 0; j < columns; j++) {
      const value = heap[row + j] + heap[biases.at + j];
      // No branch on the sign, which cannot be predicted.
      heap[row + j] = isRectified ? (value + Math.abs(value)) * 0.5 : value;
    }
  }
}

/** From a layer's slopes, finds its gradients and the slopes of the layer before it. */
export function backward(network: Network, index: number): void {
  const { heap, parameters, layers } = network;
  const { input, weights, biases, slopes, turnedInput, turnedSlopes, turnedWeights } = layers[index];
  const { rows, columns, stride } = slopes;
  for (let j = 0; j < columns; j++) {
    const to = turnedSlopes.at + j * turnedSlopes.stride;
    let total = 0;
    for (let i = 0, from = slopes.at + j; i < rows; i++, from += stride) {
      heap[to + i] = heap[from];
      total += heap[from];
    }
    heap[parameters + biases.at + j] = total;
  }
  if (index > 0) turn(heap, input, turnedInput);
  multiplyInto(network, turnedSlopes, turnedInput, parameters + weights.at);
  if (index === 0) return;
  turn(heap, weights, turnedWeights);
  // The slopes of the codes overwrite the codes, from which the penalty passes them on.
  const target = index === 2 ? input.at : layers[index - 1].slopes.at;
  multiplyInto(network, slopes, turnedWeights, target);
  if (index === 2) return;
  // The ratio is 1 for an active unit and 0 for a silent one, with no branch to mispredict.
  for (let from = input.at, to = target, end = from + rows * input.stride; from < end; from++, to++) {
    heap[to] *= heap[from] / (heap[from] + 1e-300);
  }
}

/** Step number `step`, from 1, of Adam (Kingma and Ba 2015) with its usual constants. */
export function adamStep({ heap, parameters }: Network, step: number, rate: number): void {
  const root = Math.sqrt(1 - 0.999 ** step);
  const size = (rate * root) / (1 - 0.9 ** step);
  const offset = 1e-8 * root;
  for (let at = 0; at < parameters; at++) {
    const gradient = heap[parameters + at];
    const first = 0.9 * heap[2 * parameters + at] + 0.1 * gradient;
    const second = 0.999 * heap[3 * parameters + at] + 0.001 * gradient * gradient;
    heap[2 * parameters + at] = first;
    heap[3 * parameters + at] = second;
    heap[at] -= (size * first) / (Math.sqrt(second) + offset);
  }
}

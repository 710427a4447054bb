// A graph that has been laid out, and what is told of one of its boxes. Lengths are CSS pixels, and y grows downward.

export interface DrawOptions {
  /** Boxes to open or close, by key. Subgraphs are open by default, and so are the calls of a small model. */
  open?: Record<string, boolean>;
}

export type Mark = "added" | "removed" | "changed";

/** The ids of nodes, as the rewrite log has them. */
export type Marks = Partial<Record<Mark, number[]>>;

export interface SvgOptions extends DrawOptions {
  marks?: Marks;
}

export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Box extends Rectangle {
  /** Unique in the drawing, and the same after any number of rewrites. `describe` and `open` take it. */
  key: string;
  /** An `outer` box stands within a subgraph for a value from outside it. */
  kind: "node" | "input" | "output" | "outer" | "constant";
  /** For a node, its id in the rewrite log. */
  node?: number;
  /** The op, or the name of the value. */
  title: string;
  /** The node's name, or the value's in full. */
  name: string;
  /** An index into the drawing's `families`. */
  family: number;
  /** Constant inputs and telling attributes, each a label and a text. */
  rows: [string, string][];
  /** Present if the node has subgraphs or calls a function. */
  open?: boolean;
  /** The index of the open box that it lies in. */
  parent?: number;
  /** If it is open. */
  frames?: Frame[];
}

/** The outline of one graph within an open box, measured from the corner of that box. */
export interface Frame extends Rectangle {
  title: string;
}

export interface Edge {
  /** Indices of boxes. */
  from: number;
  to: number;
  /** The name of the value. */
  value: string;
  /** x and y in turn. Two points with different x are joined by a curve that leaves and arrives vertically. */
  points: number[];
  /** Present if the value holds only sizes or indices. */
  light?: true;
}

/** The shape of a value, beside its edges. */
export interface Label {
  /** The left end and the middle. */
  x: number;
  y: number;
  text: string;
}

export interface Family {
  name: string;
  /** As `#rrggbb`, for light and for dark backgrounds. */
  light: string;
  dark: string;
}

export interface Drawing {
  width: number;
  height: number;
  /** The x of the main chain. */
  spine: number;
  /** In an order in which they can run; an open box comes before those within it. */
  boxes: Box[];
  edges: Edge[];
  labels: Label[];
  families: Family[];
}

/** Of the finite elements, but for the counts. */
export interface Statistics {
  count: number;
  zeros: number;
  /** NaN and infinities. If there is nothing else, the fields below are absent. */
  nonFinite: number;
  min?: number;
  max?: number;
  mean?: number;
  deviation?: number;
  /** Counts in equal bins from `min` to `max`; of a sample, if the tensor is large. */
  histogram?: number[];
}

export interface DescribedValue {
  /** What the op calls this input, such as `W`. */
  role?: string;
  name: string;
  /** Such as `float[batch,3]`. */
  type: string;
  /** The elements, if they are few and known: numbers, or expressions over the inputs' dimensions. */
  contents?: string;
  /** For a constant. */
  bytes?: number;
  statistics?: Statistics;
}

export interface Description {
  kind: Box["kind"];
  /** The op, with its domain, or the name of the value. */
  title: string;
  name: string;
  /** For a node, its id in the rewrite log, and the opset that it is read by. */
  node?: number;
  opset?: number;
  /** Why the node cannot run, or that its op is unknown. */
  problem?: string;
  attributes: { name: string; value: string }[];
  /** Omitted ones are left out. A box that is no node has its value as its one output. */
  inputs: DescribedValue[];
  outputs: DescribedValue[];
}

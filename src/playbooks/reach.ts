import type { ASTNode } from '@marcbachmann/cel-js';
import { syntaxOf } from './expression.ts';
import { childrenOf, LOOPS } from './syntax.ts';

/** The parts of a value that expressions can read. Nothing else needs to be kept. */
export class Reach {
  readonly fields = new Map<string, Reach>();
  /** Set when the value is counted, looped over or indexed by number. */
  items: Reach | undefined;
  whole = false;

  field(name: string): Reach {
    const field = this.fields.get(name) ?? new Reach();
    this.fields.set(name, field);
    return field;
  }

  item(): Reach {
    return (this.items ??= new Reach());
  }

  /** The way to each end of the tree, by field names alone. */
  paths(): string[][] {
    const below = [...this.fields].flatMap(([name, field]) =>
      field.paths().map((path) => [name, ...path]),
    );
    const all = [...below, ...(this.items?.paths() ?? [])];
    return all.length > 0 ? all : [[]];
  }
}

/** The names of CEL's own types and namespaces, which look like variables. */
const CONSTANTS = new Set(
  'cel optional google bool bytes double int uint list map string type null_type'.split(' '),
);

/** Adds what `source` can read to `variables`, whose fields are the variables that it uses. */
export function addReach(source: string, variables: Reach): void {
  for (const reach of new Walk(variables, new Map()).sourcesOf(syntaxOf(source))) {
    reach.whole = true;
  }
}

class Walk {
  constructor(
    private readonly variables: Reach,
    private readonly bound: ReadonlyMap<string, Reach[]>,
  ) {}

  /** Where a node's value may come from unchanged. What it merely consumes is marked whole. */
  sourcesOf(node: ASTNode): Reach[] {
    switch (node.op) {
      case 'id':
        if (this.bound.has(node.args)) return this.bound.get(node.args) ?? [];
        return CONSTANTS.has(node.args) ? [] : [this.variables.field(node.args)];
      case '.':
      case '.?':
        return this.sourcesOf(node.args[0]).map((reach) => reach.field(node.args[1]));
      case '[]':
      case '[?]':
        return this.#indexed(...node.args) ?? this.#consume(node.args);
      case 'in':
        return this.#indexed(node.args[1], node.args[0], true) ?? this.#consume(node.args);
      case '?:':
        this.#consume(node.args.slice(0, 1));
        return node.args.slice(1).flatMap((branch) => this.sourcesOf(branch));
      case 'call':
        return this.#called(node.args[0], node.args[1]);
      case 'rcall':
        return this.#called(node.args[0], [node.args[1], ...node.args[2]]);
      default:
        return this.#consume(childrenOf(node));
    }
  }

  #indexed(container: ASTNode, index: ASTNode, isTest = false): Reach[] | undefined {
    if (index.op !== 'value') return undefined;
    const key = index.args;
    const sources = this.sourcesOf(container);
    if (!isTest) {
      return sources.map((reach) => (typeof key === 'string' ? reach.field(key) : reach.item()));
    }
    // `'a' in x` asks a map for a key, or a list for an item.
    for (const reach of sources) {
      if (typeof key === 'string') reach.field(key);
      reach.item().whole = true;
    }
    return [];
  }

  #called(name: string, args: ASTNode[]): Reach[] {
    const [first, variable, ...bodies] = args;
    if (!first) return [];
    switch (name) {
      case 'has':
      case 'hasValue':
        this.sourcesOf(first);
        return [];
      case 'size':
        for (const reach of this.sourcesOf(first)) reach.item();
        return [];
      case 'value':
      case 'or':
      case 'orValue':
        return args.flatMap((arg) => this.sourcesOf(arg));
      case 'bind': {
        const [value, body] = bodies;
        if (!value || !body) break;
        return this.#with(variable, this.sourcesOf(value)).sourcesOf(body);
      }
    }
    if (!LOOPS.has(name)) return this.#consume(args);

    const lists = this.sourcesOf(first);
    const items = lists.map((list) => list.item());
    this.#with(variable, items).#consume(bodies);
    return name === 'filter' ? lists : [];
  }

  #with(variable: ASTNode | undefined, sources: Reach[]): Walk {
    const name = variable?.op === 'id' ? variable.args : '';
    return new Walk(this.variables, new Map([...this.bound, [name, sources]]));
  }

  #consume(nodes: readonly ASTNode[]): Reach[] {
    for (const reach of nodes.flatMap((node) => this.sourcesOf(node))) reach.whole = true;
    return [];
  }
}

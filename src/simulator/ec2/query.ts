import { Ec2Refusal, invalidValue, missingParameter } from "./errors.ts";

/** The dotted parameters of the Query protocol, as a tree: `Filter.1.Name` is three levels deep. */
export class Query {
  readonly #children = new Map<string, Query>();
  #value: string | undefined;

  static parse(form: URLSearchParams): Query {
    const root = new Query();
    for (const [path, value] of form) {
      let node = root;
      for (const name of path.split(".")) {
        const child = node.#children.get(name) ?? new Query();
        node.#children.set(name, child);
        node = child;
      }
      node.#value = value;
    }
    return root;
  }

  /** Refuses what is not simulated, so that no caller believes it took effect. */
  allowOnly(names: readonly string[]): this {
    for (const name of this.#children.keys()) {
      if (!names.includes(name))
        throw new Ec2Refusal("UnknownParameter", `The parameter ${name} is not recognized`);
    }
    return this;
  }

  has(name: string): boolean {
    return this.#children.has(name);
  }

  group(name: string): Query {
    return this.#children.get(name) ?? new Query();
  }

  groups(name: string): Query[] {
    return [...this.group(name).#children.values()];
  }

  text(name: string): string | undefined {
    return this.group(name).#value;
  }

  texts(name: string): string[] {
    return this.groups(name).map((item) => item.#value ?? "");
  }

  requiredText(name: string): string {
    const value = this.text(name);
    if (!value) throw missingParameter(name);
    return value;
  }

  integer(name: string, min: number, max = 2 ** 31 - 1): number | undefined {
    const text = this.text(name);
    if (text === undefined) return undefined;
    const value = /^\d+$/.test(text) ? Number(text) : Number.NaN;
    if (value >= min && value <= max) return value;
    throw invalidValue(`Value (${text}) for parameter ${name} is invalid. Expected ${min} to ${max}.`);
  }

  choice(name: string, choices: readonly string[]): string | undefined {
    const text = this.text(name);
    if (text === undefined || choices.includes(text)) return text;
    throw invalidValue(`Value (${text}) for parameter ${name} is invalid. Expected ${choices.join(" or ")}.`);
  }

  flag(name: string): boolean | undefined {
    const text = this.choice(name, ["true", "false"]);
    return text === undefined ? undefined : text === "true";
  }

  /** Every value below this node, by its dotted path. */
  entries(prefix = ""): [string, string][] {
    return [...this.#children].flatMap(([name, child]): [string, string][] =>
      child.#value === undefined ? child.entries(`${prefix}${name}.`) : [[prefix + name, child.#value]],
    );
  }
}

import { Composer, CST, isAlias, isScalar, isSeq, Lexer, type ParsedNode, Parser } from "yaml";
import { compactCopy } from "../text/words.ts";
import { LIMITS } from "./limits.ts";
import { hasFewMarks, LEVELS_OR_VALUES, type Node, OverLimit } from "./tree.ts";

type Collection = CST.BlockMap | CST.BlockSequence | CST.FlowCollection;
type Position = number | number[] | { offset: number };
type OnError = (offset: number, message: string) => void;

const OPTIONS = {
  schema: "failsafe",
  customTags: ["null"] as "null"[],
  resolveKnownTags: false,
  uniqueKeys: false,
  keepSourceTokens: true,
};

/** What the lexer puts between tokens for the parser's sake. */
const MARKERS = new Set([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);
const MOST_WAITING = 10;
const TOKENS_BETWEEN_FOLDS = 4_000;
/** Besides collections, the parser's stack holds the document and a scalar. */
const DEEPEST_STACK = LIMITS.nesting + 2;

/**
 * The library's two trees take several hundred times the size of a file. So its parser is fed a token
 * at a time, and the lists and maps that it has finished are folded into our own tree as it goes.
 */
export class YamlReader {
  readonly #onError: OnError;
  readonly #folded = new WeakMap<CST.Token, Node>();
  readonly #faulty = new Set<CST.Token>();
  #values = 0;

  constructor(onError: OnError) {
    this.#onError = onError;
  }

  /** The documents that are not empty, each with the offset at which it starts. */
  *documents(text: string): Generator<{ offset: number; tree: Node }> {
    checkTokens(text);
    const composer = composerFor(this.#onError);
    for (const { contents, range, errors } of composer.compose(this.#parse(text))) {
      for (const { pos, message } of errors) this.#onError(pos[0], message);
      const isEmpty = !contents || (isScalar(contents) && contents.value === null);
      if (!isEmpty) yield { offset: range[0], tree: this.#value(contents) };
    }
  }

  *#parse(text: string): Generator<CST.Token> {
    const parser = new Parser();
    let tokens = 0;
    let outermost = 0;
    for (const lexeme of new Lexer().lex(text)) {
      if (lexeme.length > LIMITS.tokenLength)
        throw new OverLimit(parser.offset, `${LIMITS.tokenLength} characters to a value or comment`);
      for (const token of parser.next(lexeme)) {
        if (++outermost > LIMITS.openTokens) throw tooManyOpenTokens(parser.offset);
        if (token.type !== "error") yield token;
        else
          this.#onError(token.offset, token.message + (token.source && `: ${JSON.stringify(token.source)}`));
      }
      if (parser.stack.length > DEEPEST_STACK) throw new OverLimit(parser.offset, LEVELS_OR_VALUES);
      if (++tokens % TOKENS_BETWEEN_FOLDS === 0) this.#foldFinished(parser);
    }
    yield* parser.end();
  }

  #foldFinished({ stack, offset }: Parser): void {
    let held = 0;
    for (const open of stack) {
      for (const item of CST.isCollection(open) ? open.items : []) {
        // Until a flow list closes, the parser files its entries as keys.
        const entry = item.value ?? (open.type === "flow-collection" ? item.key : undefined);
        if (CST.isCollection(entry) && entry.items.length > 0 && !this.#faulty.has(entry))
          this.#fold(entry, open);
      }
      held += tokensIn(open);
    }
    if (held > LIMITS.openTokens) throw tooManyOpenTokens(offset);
  }

  /** Leaves the collection in its place but empty, so that the library still checks what is around it. */
  #fold(token: Collection, parent: CST.Token): void {
    const isFlow = token.type === "flow-collection";
    // The errors for a block inside brackets, and for a missing bracket, depend on what is around.
    if (!isFlow && parent.type === "flow-collection") return;
    if (isFlow && token.end[0]?.source !== (token.start.source === "[" ? "]" : "}")) return;
    // The first few faults wait for the whole document, where the library can best tell their cause.
    const onError = this.#faulty.size < MOST_WAITING ? () => this.#faulty.add(token) : this.#onError;
    const [document] = composerFor(onError).compose([
      { type: "document", offset: 0, start: [], value: token },
    ]);
    if (!document?.contents || this.#faulty.has(token)) return;
    this.#folded.set(token, this.#node(document.contents));
    token.items = [];
    // Errors in the next entry are placed from where this one ends.
    if (!isFlow) token.offset = document.contents.range[2];
  }

  #value(parsed: ParsedNode): Node {
    if (++this.#values > LIMITS.values) throw new OverLimit(parsed.range[0], LEVELS_OR_VALUES);
    return this.#node(parsed);
  }

  #node(parsed: ParsedNode): Node {
    const node = (parsed.srcToken && this.#folded.get(parsed.srcToken)) ?? this.#contents(parsed);
    return parsed.anchor ? { ...node, anchor: parsed.anchor } : node;
  }

  #contents(parsed: ParsedNode): Node {
    const offset = parsed.range[0];
    if (isAlias(parsed)) return { offset, alias: parsed.source };
    if (isScalar(parsed)) {
      const text = parsed.value === null ? undefined : String(parsed.value);
      // The library joins quoted text a character at a time.
      return { offset, text: text && parsed.type === "QUOTE_DOUBLE" ? compactCopy(text) : text };
    }
    if (isSeq(parsed)) return { offset, items: parsed.items.map((item) => this.#value(item)) };
    const keys = parsed.items.map(({ key, value }) => (value ? this.#node(key) : this.#value(key)));
    return {
      offset,
      keys,
      values: parsed.items.map(({ value }) => (value ? this.#value(value) : undefined)),
    };
  }
}

function composerFor(report: OnError): Composer {
  // The composer's own handler keeps an Error, with its stack, for every fault and warning.
  const onError = (at: Position, _code: string, message: string, isWarning?: boolean) => {
    if (!isWarning) report(offsetOf(at), message);
  };
  const composer = new Composer(OPTIONS);
  Object.assign(composer, { onError });
  return composer;
}

function offsetOf(at: Position): number {
  if (typeof at === "number") return at;
  return Array.isArray(at) ? (at[0] ?? 0) : at.offset;
}

function tooManyOpenTokens(offset: number): OverLimit {
  return new OverLimit(
    offset,
    `${LIMITS.openTokens} tokens in one list or map, comments and spaces included`,
  );
}

/** What each kind of token adds to the count of values. A colon takes back the key before it. */
const VALUES_OF: Partial<Record<CST.TokenType, number>> = {
  scalar: 1,
  "single-quoted-scalar": 1,
  "double-quoted-scalar": 1,
  alias: 1,
  "flow-map-start": 1,
  "flow-seq-start": 1,
  "map-value-ind": -1,
};

/** Counting is far quicker than parsing, so it comes first. It misses only values that have no token. */
function checkTokens(text: string): void {
  if (text.length <= LIMITS.tokens && hasFewMarks(text)) return;
  let [tokens, values, offset] = [0, 0, 0];
  let isPlainText = false;
  for (const lexeme of new Lexer().lex(text)) {
    const type: CST.TokenType | null = isPlainText ? null : CST.tokenType(lexeme);
    isPlainText = type === "scalar";
    values += (type && VALUES_OF[type]) ?? 0;
    if (values > LIMITS.values) throw new OverLimit(offset, LEVELS_OR_VALUES);
    if (type && MARKERS.has(lexeme)) continue;
    if (++tokens > LIMITS.tokens)
      throw new OverLimit(offset, `${LIMITS.tokens} tokens: words, punctuation, spaces and line ends`);
    offset += lexeme.length;
  }
}

function tokensIn(token: CST.Token | null | undefined): number {
  if (!token) return 0;
  let count = 1 + ("end" in token ? (token.end?.length ?? 0) : 0);
  if (token.type === "block-scalar") count += token.props.length;
  if (token.type === "document") count += token.start.length + tokensIn(token.value);
  for (const { start, key, sep, value } of CST.isCollection(token) ? token.items : []) {
    count += start.length + tokensIn(key) + (sep?.length ?? 0) + tokensIn(value);
  }
  return count;
}

import { LIMITS } from "../../src/config/limits.ts";

// Each file is a function, so that a process under a heap cap holds only the one that it reads.

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const lines = (count, make) => `${times(count, make).join("\n")}\n`;
const HEAD = "main_name: shop\nproviders: { cloud: { kind: hetzner } }\n";
const ROOM = LIMITS.fileBytes - 1_000;
const filled = (piece) => piece.repeat(Math.floor(ROOM / piece.length));
const day = (index) => new Date(Date.UTC(2027, 1, 1 + index)).toISOString().slice(0, 10);
const clock = (index) => `${Math.floor(index / 60) % 24}:${String(index % 60).padStart(2, "0")}`;
const monthly = (n) => `${n % 50} ${Math.floor(n / 50) % 20} ${1 + (Math.floor(n / 1_000) % 4)} * *`;
const ZONES = Intl.supportedValuesOf("timeZone");

const json = (servers, defaults = {}, rest = {}) =>
  JSON.stringify({
    main_name: "shop",
    providers: { cloud: { kind: "hetzner" } },
    defaults: { plan: "cx23", ssh_key_name: "ops", ...defaults },
    servers: servers.map((pool, index) => ({ hostname: `p${index}`, ...pool })),
    ...rest,
  });

const pool = (index) => `  # Pool ${index} of the shop
  - hostname: pool-${index}
    title: "The servers of team number ${index}"
    plan: cx23
    zone: fsn1
    time_zone: Europe/Berlin
    ssh_key_name: ops
    labels:
      use: web
      team: team-${index}
    scale:
      default:
        def: 2
        mode: auto
      up:
        - def: +4
          mode: auto
          from: Mon-Fri ${clock(index % 600)}
          to: "18:00"
          except: holidays
          lead: 5m
        - name: sale
          def: 15
          mode: ondemand
          expire: 3h
      down:
        def: 50%
        mode: auto
        from: ${index % 60} 1 * * *
        to: 5am
      min:
        def: 1
      max:
        def: 20
`;

export const realistic = (pools) =>
  `${HEAD}calendars:\n  holidays: [2027-12-24..2027-12-26]\nservers:\n${times(pools, pool).join("")}`;

const withRules = (pools, rule) =>
  `${HEAD}defaults: { plan: cx23, ssh_key_name: ops }\nservers:\n${lines(pools, (index) => {
    const rules = lines(LIMITS.rulesPerPool - 1, (n) => `    - ${rule(index * LIMITS.rulesPerPool + n)}`);
    return `- hostname: p${index}\n  scale:\n    default: { def: 1 }\n    up:\n${rules}`;
  })}`;

const calendars = (count) =>
  Object.fromEntries(
    times(count, (n) => [`c${n}`, times(LIMITS.calendarEntries, (index) => day(index * 2))]),
  );
const halves = (minute, days) => [
  { def: "1", from: `${minute} 8 ${days} * *`, to: `${minute} 20 ${days} * *` },
  { def: "2", from: `${minute} 20 ${days} * *`, to: `${minute} 8 ${days} * *` },
];
const one = { def: "1" };
const unused = ["user", "user_home", "main_domain", "primary_dns", "secondary_dns", "ssh_key_path"];

export const VALID = {
  "1,000 pools": () => realistic(1_000),
  "2,000 pools": () => realistic(2_000),
  "256 rules to a pool": () => withRules(156, (n) => `{def: 4, from: Mon ${clock(n % 600)}, to: 11pm}`),
  "4,000 crons": () => withRules(40, (n) => `{def: 4, from: ${monthly(n)}, expire: 1h, mode: auto}`),
  "inherited crons and calendars": () => {
    const up = times(19, (n) => ({ def: "2", from: `${n} 8 1 * *`, to: "9am", except: ["c0", "c1", "c2"] }));
    return json(
      times(2_000, () => ({})),
      { scale: { default: one, up } },
      { calendars: calendars(3) },
    );
  },
  "inherited windows with no fallback": () =>
    json(
      times(2_000, () => ({})),
      { scale: { default: halves(0, "1-31") } },
    ),
  "long inherited rules in many zones": () => {
    const name = "c".repeat(LIMITS.keyLength);
    const edge = (time) => `${"Mon,".repeat(45)}Tue ${time}`;
    const up = times(255, (n) => ({
      def: "2",
      name: `${"n".repeat(55)}${n}`,
      from: edge(clock(n)),
      to: edge("9am"),
      except: name,
    }));
    const pools = times(156, (n) => ({ time_zone: ZONES[n] }));
    return json(pools, { scale: { default: one, up } }, { calendars: { [name]: day(0) } });
  },
  "many notes": () => {
    const up = times(19, () => ({ def: "-1", mode: "ondemand", to: "2020-01-01" }));
    const keys = Object.fromEntries(unused.map((key) => [key, ""]));
    return json(times(1_700, () => ({ ...keys, scale: { default: one, up } })));
  },
  "rules, notes, crons and anchors at once": () => {
    const rule = (n) => (n < 3_900 ? `{def: -1, from: ${monthly(n)}, to: 9am}` : "{def: -1, from: Mon}");
    return `x-a:\n${lines(30, (m) => `- [${times(1_000, (n) => `&a${m}.${n} {k${m}.${n}: b}`)}]`)}${withRules(156, rule)}`;
  },
  "full calendars": () => json([], {}, { calendars: calendars(70) }),
  "small maps": () => `${HEAD}x-a:\n${lines(120, () => `- [${"{a: b},".repeat(1_000)}]`)}`,
  "small lists": () => `${HEAD}x-a:\n${lines(120, () => `- [${"[[]],".repeat(1_000)}]`)}`,
  "different keys": () =>
    `${HEAD}x-a:\n${lines(120, (m) => `- [${times(1_000, (n) => `{k${m * 1_000 + n}: b}`)}]`)}`,
  anchors: () => `${HEAD}x-a:\n${lines(180, (m) => `- [${times(1_000, (n) => `&${m * 1_000 + n} a`)}]`)}`,
  "quoted text": () => `${HEAD}x-a:\n${lines(18, () => `- "${"a".repeat(99_000)}"`)}`,
};

/** Each with a part of the cause of its last error. */
export const REFUSED = {
  "a flat list": [() => `a: [${filled("1,")}]`, "250000 values"],
  commas: [() => `a: [${filled(",")}]`, "1000000 tokens"],
  "a flat list within the values": [() => `a: [${"1,".repeat(240_000)}]`, "in one list or map"],
  "a flat JSON list": [() => `{"a":[${"1,".repeat(240_000)}1]}`, "2000 entries"],
  "tiny keys": [() => lines(190_000, (n) => `k${n}:`), "in one list or map"],
  "tiny JSON keys": [() => `{${times(150_000, (n) => `"k${n}":1`)}}`, "200 keys"],
  "many short lists": [() => `a:\n${lines(450, () => `- [${"1,".repeat(1_000)}]`)}`, "250000 values"],
  "keys with no value": [() => `a:\n${lines(450, () => `- {${"a,".repeat(1_000)}}`)}`, "250000 values"],
  "deep brackets": [() => filled("["), "limit"],
  "deep JSON": [() => `{"a":${"[".repeat(240_000)}${"]".repeat(240_000)}}`, "32 levels"],
  "blank lines": [() => filled("\n"), "200000 lines"],
  comments: [() => `a:\n${" # a\n".repeat(190_000)}`, "in one list or map"],
  documents: [() => "--- a\n".repeat(190_000), "second YAML document"],
  directives: [() => "%A\n".repeat(190_000), "in one list or map"],
  "stray brackets": [() => "]".repeat(900_000), "in one list or map"],
  "unclosed lists": [() => lines(100_000, (n) => `k${n}: [a`), "in one list or map"],
  "syntax errors": [() => `a:\n${lines(1_000, () => `-\n${lines(100, () => "  - @a")}`)}`, "2000 errors"],
  "bad escapes": [() => `a:\n${lines(18, () => `- "${"\\q".repeat(49_000)}"`)}`, "Invalid escape"],
  "unknown aliases": [() => `a:\n${lines(200, () => `- [${"*a,".repeat(1_000)}]`)}`, "2000 errors"],
  merges: [
    () =>
      `a: &a {${times(200, (n) => `k${n}: v`)}}\nb:\n${lines(100, () => `- [${"{<<: *a},".repeat(1_000)}]`)}`,
    "250000 values",
  ],
  "aliases of long text": [
    () => `x-a: &a ${"a".repeat(99_000)}\nservers: [${"*a,".repeat(2_000)}]`,
    "250000 values",
  ],
  "one long value": [() => `a: "${filled("a")}"`, "100000 characters"],
  "one long key": [() => `{"${filled("a")}":1}`, "255 characters"],
  "a long def": [() => json([{ scale: { default: { def: filled("1") } } }]), "characters"],
  "a long endpoint": [
    () =>
      json([], {}, { providers: { a: { kind: "hetzner", endpoint: `https://example.com${filled("/")}a` } } }),
    "characters",
  ],
  "unknown keys": [
    () => json(times(700, () => Object.fromEntries(times(190, (n) => [`key${n}`, "a"])))),
    "2000 errors",
  ],
  "unknown zones": [
    () => json(times(2_000, (n) => ({ time_zone: `Europe/Atlantis${n}`, lock: "x" }))),
    "2000 errors",
  ],
  "unknown calendars": [
    () => {
      const name = (n) => `${"c".repeat(70)}${n}`;
      const up = (n) => times(2, (m) => ({ def: "1", from: "Mon", except: name(`-${n}-${m}`) }));
      const known = Object.fromEntries(times(200, (n) => [name(n), day(0)]));
      return json(
        times(2_000, (n) => ({ scale: { default: one, up: up(n) } })),
        {},
        { calendars: known },
      );
    },
    "2000 errors",
  ],
  "long provider names": [
    () => {
      const providers = Object.fromEntries(
        times(200, (n) => [`${"p".repeat(250)}${n}`, { kind: "hetzner" }]),
      );
      return json(
        times(2_000, () => ({})),
        { scale: { default: one } },
        { providers },
      );
    },
    "is required",
  ],
  "inherited labels": [
    () =>
      json(
        times(2_000, () => ({})),
        { labels: times(1_500, (n) => `k${n}`).join() },
      ),
    "45 labels",
  ],
  "bad inherited rules": [
    () =>
      json(
        times(2_000, () => ({})),
        { scale: { default: times(256, () => ({ def: "x" })) } },
      ),
    "40000 rules",
  ],
  "crons that never match": [
    () =>
      json(
        times(1_440, (n) => ({
          scale: { up: { def: "1", from: `${n % 60} ${Math.floor(n / 60)} 30 2 *` } },
        })),
      ),
    "steps",
  ],
  "too many crons": [
    () =>
      json(
        times(2_000, (n) => ({
          scale: {
            up: times(3, (m) => ({
              from: `${n % 60} ${((n / 60) | 0) % 24} ${1 + ((n / 1440) | 0)} ${m + 1} *`,
            })),
          },
        })),
      ),
    "4000 different crons",
  ],
  "windows that take long to follow": [
    () =>
      json(
        times(400, (n) => ({ time_zone: ZONES[n] })),
        { scale: { default: halves(0, "1-31") } },
      ),
    "10000000 steps",
  ],
};

import { UNUSED_IN_RUNSET, UNUSED_IN_SCALE, UNUSED_IN_SERVER, UNUSED_IN_SETTINGS } from "./unused.ts";

const unused = { ...UNUSED_IN_SETTINGS, ...UNUSED_IN_RUNSET, ...UNUSED_IN_SERVER, ...UNUSED_IN_SCALE };

/** A right value for each key, shown under an error. */
const EXAMPLES = new Map(
  Object.entries({
    ...Object.fromEntries(Object.entries(unused).map(([key, { example }]) => [key, example])),
    main_name: "shop",
    main_title: "Web shop",
    runset: "{ output_format: json, wait: true }",
    output_format: "json",
    wait: "true",
    servers_paths: "[servers/web.yaml]",
    calendars: "{ holidays: [2027-12-24..2027-12-26, 2028-01-01] }",
    defaults: "{ time_zone: Europe/Berlin }",
    servers: "[{ hostname: web, plan: cx23, scale: { default: { def: 2, mode: auto } } }]",

    providers: "{ hetzner: { kind: hetzner }, aws: { kind: ec2, region: eu-central-1 } }",
    kind: "hetzner",
    region: "eu-central-1",
    endpoint: "https://api.hetzner.cloud/v1",
    concurrency: "6",
    token_secret: "HCLOUD_TOKEN",
    access_key_secret: "AWS_ACCESS_KEY_ID",
    secret_key_secret: "AWS_SECRET_ACCESS_KEY",
    session_token_secret: "AWS_SESSION_TOKEN",

    hostname: "web",
    title: "Web servers",
    provider: "hetzner",
    plan: "cx23",
    zone: "fsn1",
    time_zone: "Europe/Berlin",
    labels: "{ use: web, tier: front }",
    storage_os: "debian-12",
    storage_os_find: '"name: debian-12 | arch: x86_64"',
    ssh_key_name: "ops",
    network_private_id: "4711",
    network_private_name: "backend",
    network_public_ipv4: "true",
    network_public_ipv6: "false",
    firewalls: "[web, ssh]",
    subnet: "subnet-0123456789abcdef0",
    security_groups: "[sg-0123456789abcdef0]",
    instance_profile: "app",
    lock: "true",
    delete_lock: "true",
    not_use: "true",
    replace_unhealthy: "true",
    running_timeout: "200",
    running_wait: "10",

    scale: "{ default: { def: 2, mode: auto }, max: { def: 10 } }",
    default: "{ def: 2, mode: auto }",
    up: '{ def: 6, mode: auto, from: Mon-Fri 08:00, to: "18:00" }',
    down: '{ def: 1, mode: auto, from: "23:00", to: "06:00" }',
    min: "{ def: 1 }",
    max: "{ def: 10 }",
    fallback: "{ def: 2 }",
    name: "launch",
    def: "4",
    mode: "auto",
    disabled: "true",
    from: "Mon-Fri 08:00",
    to: '"18:00"',
    expire: "2h",
    except: "holidays",
    lead: "5m",
  }),
);

export function exampleOf(key: string | undefined): string | undefined {
  const value = EXAMPLES.get(key ?? "");
  return value && `${key}: ${value}`;
}

export const CLOUDS = [
  { cloud: "hetzner", provider: "hetzner", plan: "cx23" },
  { cloud: "ec2", provider: "aws", plan: "t3.small" },
];

/** A fleet on the simulated cloud at `url`. */
export function fleetOn(url, name, servers, settings = {}) {
  return {
    main_name: name,
    providers: {
      hetzner: { kind: "hetzner", endpoint: `${url}/v1` },
      aws: { kind: "ec2", region: "eu-central-1", endpoint: url },
    },
    defaults: { ssh_key_name: "ops", running_wait: 1 },
    servers,
    ...settings,
  };
}

export const auto = (def, more = {}) => ({ def, mode: "auto", ...more });

const DAY_MS = 86_400_000;
const dateIn = (days) => new Date(Date.now() + days * DAY_MS).toISOString().slice(0, 10);

/** A rule whose window is open, and which waits for approval. */
export const proposed = (name, def) => ({ name, def, from: `${dateIn(-1)} 00:00`, to: `${dateIn(2)} 00:00` });

export function serversOf(simulated, fleet) {
  return simulated.servers().filter(({ labels }) => labels["tidescale-fleet"] === fleet);
}

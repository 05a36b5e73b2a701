import { Readable } from "node:stream";
import { EC2 } from "@aws-sdk/client-ec2";
import { ec2Catalogue, SimulatedCloud } from "../../src/simulator/cloud.ts";

export const START = Date.UTC(2027, 0, 4);
const ENDPOINT = "http://127.0.0.1";

/** The real SDK, with its requests handed straight to `fetch`. */
export function ec2Client(fetch, { region = "eu-central-1", accessKeyId = "AKIATEST" } = {}) {
  const handle = async ({ method, path, headers, body }) => {
    const answer = await fetch(new Request(ENDPOINT + path, { method, headers, body }));
    const stream = Readable.from([Buffer.from(await answer.arrayBuffer())]);
    return {
      response: { statusCode: answer.status, headers: Object.fromEntries(answer.headers), body: stream },
    };
  };
  const credentials = { accessKeyId, secretAccessKey: "secret" };
  return new EC2({ region, endpoint: ENDPOINT, credentials, maxAttempts: 1, requestHandler: { handle } });
}

export function simulate(options = {}) {
  let now = START;
  const cloud = new SimulatedCloud({ now: () => now, ...options });
  const ec2 = ec2Client(cloud.fetch);

  async function hetzner(method, path, body?, token = "token") {
    const headers = { authorization: `Bearer ${token}` };
    const request = new Request(`${ENDPOINT}/v1${path}`, { method, headers, body: JSON.stringify(body) });
    const answer = await cloud.fetch(request);
    return { status: answer.status, headers: answer.headers, ...(await answer.json()) };
  }

  return {
    cloud,
    ec2,
    hetzner,
    wait: (ms) => {
      now += ms;
    },
    create: (fields = {}) =>
      hetzner("POST", "/servers", { name: "web-1", server_type: "cx23", image: "debian-12", ...fields }),
    launch: (fields = {}) =>
      ec2.runInstances({
        ImageId: ec2Catalogue.ownImage.id,
        InstanceType: "t3.micro",
        MinCount: 1,
        MaxCount: 1,
        ...fields,
      }),
    instances: async (input = {}) =>
      (await ec2.describeInstances(input)).Reservations.flatMap((reservation) => reservation.Instances),
  };
}

/** The error code with which EC2 refuses a call. */
export const refusalOf = (call) =>
  call.then(
    () => "accepted",
    (error) => error.name,
  );

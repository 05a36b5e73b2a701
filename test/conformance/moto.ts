import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { EC2 } from "@aws-sdk/client-ec2";

export const REGION = "eu-central-1";

/** The address that moto prints once it listens. Its log is read on, so that the pipe never fills. */
function addressOf(moto) {
  return new Promise((found, reject) => {
    let log = "";
    moto.on("error", (cause) =>
      reject(new Error("moto_server is missing: run .ci/install-judges", { cause })),
    );
    moto.on("exit", () => reject(new Error(`moto_server ended: ${log}`)));
    moto.stderr.on("data", (chunk) => {
      log = (log + chunk).slice(-2000);
      const [, address] = /Running on (http:\/\/127\.0\.0\.1:\d+)\s/.exec(log) ?? [];
      if (address) found(address);
    });
  });
}

/** Starts moto on loopback, with only these AMIs. */
export async function startMoto(images) {
  const folder = await mkdtemp(join(tmpdir(), "tidescale-moto-"));
  const MOTO_AMIS_PATH = join(folder, "amis.json");
  await writeFile(MOTO_AMIS_PATH, JSON.stringify(images));
  const moto = spawn("moto_server", ["--host", "127.0.0.1", "--port", "0"], {
    env: {
      // The pinned version goes first: another one may fail on calls that these tests make.
      PATH: resolve(".tools/bin") + delimiter + process.env.PATH,
      AWS_EC2_METADATA_DISABLED: "true",
      MOTO_AMIS_PATH,
      MOTO_ENABLE_KEYPAIR_VALIDATION: "true",
    },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const removeFolder = () => rm(folder, { recursive: true });
  const url = await addressOf(moto).catch((error) => removeFolder().then(() => Promise.reject(error)));

  async function post(path, body, headers = {}) {
    const response = await fetch(url + path, { method: "POST", body, headers });
    const text = await response.text();
    if (!response.ok) throw new Error(`moto answered ${response.status}: ${text}`);
    return text;
  }

  // Until signatures are checked, moto reads only the service's name from this header.
  const authorization = "AWS4-HMAC-SHA256 Credential=setup/20270101/us-east-1/iam/aws4_request";
  const iam = (Action, fields) =>
    post("/", new URLSearchParams({ Action, Version: "2010-05-08", ...fields }), { authorization });

  return {
    url,
    iam,
    client: (credentials) => new EC2({ region: REGION, endpoint: url, credentials, maxAttempts: 1 }),

    /** The credentials of a new user who may do these actions and no other. */
    async user(UserName, actions) {
      const Statement = [{ Effect: "Allow", Action: actions, Resource: "*" }];
      const PolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
      await iam("CreateUser", { UserName });
      await iam("PutUserPolicy", { UserName, PolicyName: UserName, PolicyDocument });
      const key = await iam("CreateAccessKey", { UserName });
      const field = (name) => new RegExp(`<${name}>(.+?)</`).exec(key)[1];
      return { accessKeyId: field("AccessKeyId"), secretAccessKey: field("SecretAccessKey") };
    },

    /** From now on moto checks each call's signature, and the caller's policy. */
    enforceAuthentication: () => post("/moto-api/reset-auth", "0"),

    async stop() {
      if (moto.kill()) await once(moto, "exit");
      await removeFolder();
    },
  };
}

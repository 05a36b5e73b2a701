import { ec2Operation } from "../operation.ts";
import { TokenBucket } from "../token-bucket.ts";
import type { World } from "../world.ts";
import type { Ec2Call } from "./call.ts";
import { dryRun } from "./dry-run.ts";
import { authFailure, Ec2Refusal, ec2Faults, missingParameter, REQUEST_ID } from "./errors.ts";
import { describeInstances, terminateInstances } from "./instances.ts";
import { Launches } from "./launches.ts";
import { describeImages, describeSecurityGroups, describeSubnets } from "./lookups.ts";
import {
  describeAvailabilityZones,
  describeInstanceTypeOfferings,
  describeInstanceTypes,
  describeKeyPairs,
} from "./offerings.ts";
import { Query } from "./query.ts";
import { createTags, deleteTags } from "./tags.ts";
import { type Xml, xmlResponse } from "./xml.ts";

const NAMESPACE = "http://ec2.amazonaws.com/doc/2016-11-15/";
const CREDENTIAL = /^AWS4-HMAC-SHA256 Credential=([^/]+)\/\d{8}\/([^/]+)\/ec2\/aws4_request\b/;

interface Rate {
  burst: number;
  perSecond: number;
}

interface Action extends Rate {
  run: (call: Ec2Call) => Record<string, Xml | undefined>;
}

const UNFILTERED_LISTING_RATE: Rate = { burst: 50, perSecond: 10 };

function createActions(): Map<string, Action> {
  const launches = new Launches();
  return new Map<string, Action>([
    ["RunInstances", { burst: 5, perSecond: 2, run: (call) => launches.runInstances(call) }],
    ["TerminateInstances", { burst: 100, perSecond: 5, run: terminateInstances }],
    ["CreateTags", { burst: 100, perSecond: 10, run: createTags }],
    ["DeleteTags", { burst: 100, perSecond: 10, run: deleteTags }],
    ["DescribeInstances", { burst: 100, perSecond: 20, run: describeInstances }],
    ["DescribeImages", { burst: 100, perSecond: 20, run: describeImages }],
    ["DescribeSubnets", { burst: 100, perSecond: 20, run: describeSubnets }],
    ["DescribeSecurityGroups", { burst: 100, perSecond: 20, run: describeSecurityGroups }],
    ["DescribeInstanceTypes", { burst: 100, perSecond: 20, run: describeInstanceTypes }],
    ["DescribeInstanceTypeOfferings", { burst: 100, perSecond: 20, run: describeInstanceTypeOfferings }],
    ["DescribeAvailabilityZones", { burst: 100, perSecond: 20, run: describeAvailabilityZones }],
    ["DescribeKeyPairs", { burst: 100, perSecond: 20, run: describeKeyPairs }],
  ]);
}

/** EC2's Query API: authentication, rate limits and routing. */
export class Ec2Face {
  readonly #world: World;
  readonly #accessKeyId: string | undefined;
  readonly #actions = createActions();
  readonly #buckets = new Map<string, TokenBucket>();

  constructor(world: World, accessKeyId: string | undefined) {
    this.#world = world;
    this.#accessKeyId = accessKeyId;
  }

  answer(request: Request, url: URL, body: string): { operation: string; response: Response } {
    const form = new URLSearchParams(body);
    const operation = ec2Operation(form);
    try {
      const region = this.#authenticatedRegion(request);
      const action =
        request.method === "POST" && url.pathname === "/" ? this.#actions.get(operation) : undefined;
      if (!action)
        throw new Ec2Refusal("InvalidAction", `The action ${operation} is not valid for this service.`);
      if (!form.has("Version")) throw missingParameter("Version");
      form.delete("Action");
      form.delete("Version");

      const call = { world: this.#world, region, query: Query.parse(form) };
      if (this.#world.conditions.rateLimits) this.#spendRequest(operation, action, call);
      if (this.#world.conditions.deniedActions.includes(operation)) throw ec2Faults.denied;
      if (form.get("DryRun") === "true") dryRun(operation, call);
      const content = { requestId: REQUEST_ID, ...action.run(call) };
      return { operation, response: xmlResponse(200, `${operation}Response`, content, NAMESPACE) };
    } catch (thrown) {
      if (thrown instanceof Ec2Refusal) return { operation, response: thrown.toResponse() };
      throw thrown;
    }
  }

  /** The signature itself is not checked. */
  #authenticatedRegion(request: Request): string {
    const [, keyId, region] = CREDENTIAL.exec(request.headers.get("authorization") ?? "") ?? [];
    if (region === undefined || keyId !== (this.#accessKeyId ?? keyId)) throw authFailure;
    return region;
  }

  #spendRequest(operation: string, rate: Rate, { region, query }: Ec2Call): void {
    const isUnfiltered =
      operation === "DescribeInstances" &&
      !["Filter", "InstanceId", "MaxResults"].some((name) => query.has(name));
    const { burst, perSecond } = isUnfiltered ? UNFILTERED_LISTING_RATE : rate;
    const key = `${region} ${isUnfiltered ? "unfiltered" : operation}`;
    const bucket = this.#buckets.get(key) ?? new TokenBucket(burst, perSecond);
    this.#buckets.set(key, bucket);
    if (!bucket.take(this.#world.now)) throw ec2Faults.throttled;
  }
}

import { connect, findItem } from "../remote.ts";
import { nameOf } from "../terminal/pools.ts";
import { conclude, type Waiting } from "../wait.ts";

export async function answer(
  verb: "approve" | "reject",
  target: string,
  id: string | undefined,
  options: Waiting,
): Promise<void> {
  const client = connect();
  const { status, runset, id: proposal } = await findItem(client, "proposals", target, id);
  const after = await client.answer(status, proposal, verb);
  const human = `${verb === "approve" ? "Approved" : "Rejected"} ${proposal}. ${nameOf(after)} wants ${after.desired}.`;
  await conclude(client, verb === "approve" ? options : { ...options, wait: false }, {
    ...status,
    runset,
    data: after,
    human,
  });
}

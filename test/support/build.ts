import { execFileSync } from "node:child_process";

export default function build() {
  execFileSync(process.execPath, ["infra/build.ts"], { stdio: "inherit" });
}

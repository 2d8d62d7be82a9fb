// Prints the errors that the Khronos validator finds in each file given.
import { readFileSync } from "node:fs";
import validator from "gltf-validator";

const errors = [];
for (const path of process.argv.slice(2)) {
  const { issues } = await validator.validateBytes(new Uint8Array(readFileSync(path)), { maxIssues: 0 });
  const found = issues.messages.filter((issue) => issue.severity === 0);
  errors.push(found.slice(0, 5).map((issue) => `${issue.code} at ${issue.pointer}: ${issue.message}`));
}
console.log(JSON.stringify(errors));

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { scratch } from "./harness.mjs";

/** The paths of a new certificate for localhost and of its key, and the certificate itself as `ca`. */
export function selfSigned() {
  const folder = scratch();
  const [cert, key] = [path.join(folder, "cert.pem"), path.join(folder, "key.pem")];
  const args = `req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=localhost
    -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -addext basicConstraints=CA:FALSE`;
  execFileSync("openssl", [...args.split(/\s+/), "-out", cert, "-keyout", key], { stdio: "pipe" });
  return { cert, key, ca: fs.readFileSync(cert, "utf8") };
}

// A TCP candidate would make us connect to an address of the other player's choosing.

export function isUdp(candidate: string): boolean {
  return /^\S+ \d+ udp .*$/i.test(candidate);
}

/** An offer or answer may list candidates too. */
export function withUdpOnly(description: string): string {
  const lines = description.split(/\r\n?|\n/);
  return lines.filter((line) => !/^\s*a\s*=\s*candidate/i.test(line) || isUdp(line)).join("\r\n");
}

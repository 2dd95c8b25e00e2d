/** Getting a shell on another machine, and saying why there is none. */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import type { HostSpec } from '../../../core/contracts/hosts.ts';
import { plainText } from '../../../core/log/text.ts';

// The rest is the user's own configuration: keys, jump hosts, host-key checks, shared connections.
const SSH_OPTIONS = [
  'BatchMode=yes',
  'ConnectTimeout=15',
  'ClearAllForwardings=yes',
  'RemoteCommand=none',
  'Compression=yes',
];

export function openTransport({ name, via }: HostSpec): ChildProcessWithoutNullStreams {
  const options = {
    // With no terminal and no askpass, not even a jump host's ssh can wait at a prompt unseen.
    detached: process.platform !== 'win32',
    env: { ...process.env, SSH_ASKPASS_REQUIRE: 'never', ELECTRON_RUN_AS_NODE: undefined },
    windowsHide: true,
  };
  if (via) return spawn(via, { ...options, shell: true });
  const settings = SSH_OPTIONS.flatMap((option) => ['-o', option]);
  return spawn('ssh', ['-T', '-x', ...settings, '--', name, 'sh'], options);
}

export interface LinkFailure {
  message: string;
  /** Trying again would change nothing, and could get the account locked. */
  needsUser: boolean;
}

export function explainFailure({ name, via }: HostSpec, said: string): LinkFailure {
  const byHand = `"ssh ${name}"`;
  // Windows' ssh cannot share a connection, and fails if it is told to.
  const sharing =
    process.platform === 'win32' ? '' : `, or log in with ${byHand} under ControlMaster`;
  const refusals: [RegExp, string][] = [
    [
      /IDENTIFICATION HAS CHANGED/,
      `Its host key has changed, so ssh will not connect. Run ${byHand} to see the warning, and ask its administrator.`,
    ],
    [
      /Host key verification failed/,
      `Its host key is not known yet. Run ${byHand} once in a terminal, and check the key.`,
    ],
    [
      /Permission denied \(|Too many authentication failures/,
      `It refused your keys, and Warpwatch asks for no password. Load a key with ssh-add${sharing}.`,
    ],
    [/spawn ssh ENOENT/, 'There is no ssh on this machine. Install the OpenSSH client.'],
  ];
  const [, refusal] = refusals.find(([sign]) => sign.test(said)) ?? [];
  if (refusal) return { message: refusal, needsUser: true };
  if (/Could not resolve hostname/.test(said)) {
    return {
      message: 'No host of this name was found. Check its spelling, ~/.ssh/config and the network.',
      needsUser: false,
    };
  }
  const cause = plainText(said.trim().split('\n').at(-1)?.trim().replace(/\.$/, '') ?? '', 300);
  const advice = via
    ? 'Its command must give a shell that reads its input, with no terminal.'
    : `Check that ${byHand} works.`;
  return { message: `There is no link${cause && ` (${cause})`}. ${advice}`, needsUser: false };
}

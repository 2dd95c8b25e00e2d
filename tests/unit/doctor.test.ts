import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { judgeBandwidth } from '../../src/core/doctor/bandwidth-rules.ts';
import { errorFinding, judgeDevices } from '../../src/core/doctor/device-rules.ts';
import { isRemoteDisplay, judgeGraphics } from '../../src/core/doctor/graphics-rules.ts';
import { reportAsMarkdown } from '../../src/core/doctor/markdown.ts';
import { judgePeers, pairsToTest } from '../../src/core/doctor/peer-rules.ts';
import { tablesOf } from '../../src/core/doctor/tables.ts';
import { findCudaError } from '../../src/core/gpu/cuda-errors.ts';
import { pciPlace } from '../../src/runner/pci.ts';
import { freshDir } from '../support/logs.ts';

const summary = (findings) =>
  findings.filter(({ level }) => level !== 'ok').map(({ level, id }) => `${level} ${id}`);

describe('devices, on described machines', () => {
  const gpu = {
    index: 0,
    name: 'Card',
    architecture: 90,
    mapsHostMemory: true,
    computeMode: 0,
    watchdog: false,
    linkWidth: 16,
    maxLinkWidth: 16,
    linkGeneration: 1,
    maxLinkGeneration: 5,
  };
  const passed = { backend: 'cuda', device: 0, updates: 8, error: null };
  const healthy = {
    platform: 'linux',
    builtWithCuda: true,
    runtimeVersion: 13000,
    driverVersion: 13000,
    oldestArchitecture: 75,
    architectures: [75, 80, 90],
    error: null,
    visibleDevices: null,
    installedGpus: 1,
    devices: [gpu],
    selfTests: [passed],
  };
  const none = { devices: [], selfTests: [{ ...passed, backend: 'cpu', device: null }] };
  const busy = { ...passed, error: { code: 46, name: 'cudaErrorDevicesUnavailable', message: '' } };

  test.each([
    ['a healthy one, with its link idle', {}, []],
    [
      'no driver',
      { ...none, driverVersion: 0, error: { code: 35 } },
      ['problem no-driver', 'unchecked self-test'],
    ],
    [
      'an old driver',
      { ...none, driverVersion: 12020, error: { code: 35 } },
      ['problem old-driver', 'unchecked self-test'],
    ],
    [
      'no device',
      { ...none, installedGpus: 0, error: { code: 100 } },
      ['problem no-device', 'unchecked self-test'],
    ],
    [
      'no device, and a variable that is not to blame',
      { ...none, installedGpus: 0, driverRelease: '580', visibleDevices: '0' },
      ['problem no-device', 'unchecked self-test'],
    ],
    [
      'all devices hidden',
      { ...none, visibleDevices: '' },
      ['problem hidden-devices', 'unchecked self-test'],
    ],
    ['some devices hidden', { installedGpus: 4, visibleDevices: '2' }, ['note hidden-devices']],
    [
      'a card with no code',
      { devices: [{ ...gpu, architecture: 61 }], selfTests: [] },
      ['problem no-code-for-gpu'],
    ],
    [
      'a held card in exclusive mode',
      { devices: [{ ...gpu, computeMode: 3 }], selfTests: [busy] },
      ['warning exclusive-mode', 'problem self-test'],
    ],
    [
      'WSL2',
      { wsl: true, devices: [{ ...gpu, watchdog: true }] },
      ['warning watchdog', 'note batched-launches'],
    ],
    ['a card on a riser', { devices: [{ ...gpu, linkWidth: 1 }] }, ['warning narrow-link']],
    ['a link that NVML cannot see', { devices: [{ ...gpu, linkWidth: null }] }, []],
    [
      'progress that arrives only at the end',
      { selfTests: [{ ...passed, updates: 0 }] },
      ['problem self-test'],
    ],
  ])('%s', (_, change, expected) => {
    expect(summary(judgeDevices({ ...healthy, ...change }))).toEqual(expected);
  });
});

describe('transfers', () => {
  const at = (bytes, speeds) =>
    Object.entries(speeds).map(([memory, megabytes]) => ({
      bytes,
      memory,
      direction: 'toDevice',
      bytesPerSecond: megabytes * 1e6,
      verified: true,
    }));
  const judge = (transfers, link = {}) =>
    judgeBandwidth({ transfers, device: 0, busyGeneration: 3, maxGeneration: 3, ...link });
  const reported = at(2 ** 22, { pageable: 2151, locked: 2148, pinned: 5715, registered: 5700 });

  test('locked is not pinned, at the largest size that could be locked', () => {
    const findings = judge([
      ...reported,
      ...at(2 ** 26, { pageable: 1, pinned: 9, registered: 9 }),
    ]);
    expect(summary(findings)).toEqual(['note locked-is-not-pinned', 'unchecked locked-refused']);
    expect(findings[1].seen).toBe(
      '4 MiB to the GPU: pageable 2.15 GB/s, locked 2.15 GB/s, pinned 5.72 GB/s.',
    );
  });

  test('that is not claimed where it was not seen', () => {
    expect(
      summary(judge(at(2 ** 22, { pageable: 9, locked: 9, pinned: 9, registered: 9 }))),
    ).toEqual(['note pinning-gains-little']);
  });

  test('changed bytes and a slow link are found', () => {
    const findings = judge(
      reported.map((one) => ({ ...one, verified: false })),
      { busyGeneration: 1 },
    );
    expect(summary(findings).slice(0, 2)).toEqual(['problem transfers', 'warning slow-link']);
  });
});

describe('four cards on two roots that all claim access', () => {
  const cards = [0, 1, 2, 3];
  const machine = ({ nvlink = false, iommu = null, known = true } = {}) => ({
    claims: cards.flatMap((reader) =>
      cards
        .filter((owner) => owner !== reader)
        .map((owner) => ({ reader, owner, claimed: true, nvlink })),
    ),
    places: cards.map((device) => ({
      device,
      iommu,
      path: known ? [device < 2 ? 'pci0000:00' : 'pci0000:80', `card${device}`] : null,
    })),
    tests: null,
  });
  const tested = (...how) =>
    pairsToTest(...how)
      .filter(({ reader, owner }) => reader !== owner)
      .map(({ reader, owner }) => `${reader}${owner}`);

  test('are warned of, with the IOMMU, and a claim is no pass', () => {
    const findings = judgePeers(machine({ iommu: 'DMA-FQ' }));
    expect(findings.map(({ id }) => id)).toEqual([
      'separate-roots',
      'iommu',
      'access-is-one-way',
      'claims-untested',
    ]);
    expect(findings[0].seen).toContain('0 and 2, 0 and 3, 1 and 2, 1 and 3.');
    expect(tablesOf({ check: 'peers', facts: machine() })[0][1]).toEqual([
      'GPU 0',
      '·',
      'PCIe',
      'across roots',
      'across roots',
    ]);
  });

  test('are tested across roots, or on an unknown tree, only with consent', () => {
    expect(tested(machine(), false)).toEqual(['01', '10', '23', '32']);
    expect(tested(machine({ known: false }), false)).toEqual([]);
    expect(tested(machine(), true)).toHaveLength(12);
  });

  test('are fine over NVLink', () => {
    expect(summary(judgePeers(machine({ nvlink: true, iommu: 'DMA' })))).toEqual([
      'note access-is-one-way',
      'unchecked claims-untested',
    ]);
  });

  test('a test that read wrong data is a problem', () => {
    const tests = [
      { reader: 0, owner: 1, readVerified: false, copyVerified: true, bytesPerSecond: 1 },
    ];
    expect(summary(judgePeers({ ...machine(), tests }))).toContain('problem peer-test');
  });

  test.skipIf(process.platform === 'win32')('their places are read from /sys', () => {
    const sys = freshDir();
    const card = join(sys, 'devices/pci0000:80/0000:80:02.0/0000:8a:00.0');
    for (const dir of [join(card, 'iommu_group'), join(sys, 'bus/pci/devices')])
      mkdirSync(dir, { recursive: true });
    writeFileSync(join(card, 'iommu_group/type'), 'identity\n');
    symlinkSync(card, join(sys, 'bus/pci/devices/0000:8a:00.0'));
    expect(pciPlace(2, '0000:8A:00.0', sys)).toEqual({
      device: 2,
      path: ['pci0000:80', '0000:80:02.0', '0000:8a:00.0'],
      iommu: 'identity',
    });
    expect(pciPlace(0, '0000:01:00.0', sys).path).toBeNull();
  });
});

describe('graphics, on described machines', () => {
  const refused = {
    route: 'glx',
    failure: null,
    direct: true,
    verified: null,
    cudaDevice: null,
    error: { code: 46, name: 'e', message: '' },
  };
  const intel = { ...refused, vendor: 'Intel', renderer: 'Mesa Intel UHD' };
  const nvidia = { ...refused, vendor: 'NVIDIA Corporation', renderer: 'GeForce' };

  test.each([
    ['an Optimus laptop on Linux', {}, intel, 'other-gpu', /__NV_PRIME_RENDER_OFFLOAD=1/],
    [
      'an Optimus laptop on Windows',
      {},
      { ...intel, route: 'wgl' },
      'other-gpu',
      /High performance/,
    ],
    [
      'remote X to a machine with its own NVIDIA card',
      { remoteDisplay: true },
      { ...nvidia, direct: false },
      'remote-x',
      /vglrun/,
    ],
    [
      'remote X with no OpenGL',
      { remoteDisplay: true },
      { route: 'glx', failure: 'none' },
      'remote-x',
      /vglrun/,
    ],
    [
      'WSL2',
      { wsl: true },
      { ...refused, vendor: 'Microsoft', renderer: 'D3D12 (NVIDIA)' },
      'wsl-interop',
      /host memory/,
    ],
    [
      'a container',
      {},
      { ...intel, renderer: 'llvmpipe' },
      'software-gl',
      /NVIDIA_DRIVER_CAPABILITIES/,
    ],
  ])('%s', (_, machine, context, id, advice) => {
    const [first] = judgeGraphics({ hasGpu: true, ...machine, contexts: [context] });
    expect(first).toMatchObject({ id, advice: expect.stringMatching(advice) });
  });

  test('only a buffer that was read back is a pass', () => {
    const levelOf = (hasGpu, context) => judgeGraphics({ hasGpu, contexts: [context] })[0].level;
    expect(levelOf(true, { ...nvidia, verified: true, error: null })).toBe('ok');
    expect(levelOf(true, { ...nvidia, verified: false, error: null })).toBe('problem');
    expect(levelOf(false, nvidia)).toBe('unchecked');
  });

  test('a display is remote if it names a host', () => {
    expect(
      [':0', 'unix:0', '', '/tmp/launchd:0', 'localhost:10.0', 'lab7:0'].map(isRemoteDisplay),
    ).toEqual([false, false, false, false, true, true]);
  });
});

test('the report for a forum has no paths or UUIDs, and no markup of the machine’s', () => {
  const message = String.raw`<b>|x (/home/some one/a.node: gone) C:\Users\some one\b, GPU-d88c8f72-ca75 at 5 GB/s`;
  const findings = [errorFinding('devices', 'It failed', { code: null, name: 'E', message })];
  expect(reportAsMarkdown([{ check: 'devices', findings, facts: null }])).toContain(
    String.raw`E: \<b\>\|x ((a path): gone) (a path), GPU-… at 5 GB/s`,
  );
});

describe('explain', () => {
  test.each([2, 35, 46, 100, 209, 217, 500, 700, 702, 710, 719, 999])(
    'knows %i, and whether it is sticky',
    (code) => {
      expect(findCudaError(String(code))).toMatchObject({
        code,
        sticky: code >= 700 && code < 720,
      });
    },
  );

  test.each([
    ' 700 ',
    'error 700',
    '７００',
    'cudaErrorIllegalAddress',
    'CUDA_ERROR_ILLEGAL_ADDRESS',
    'illegal address',
    'RuntimeError: CUDA error: an illegal memory access was encountered',
    'CUDADriverError: CUDA_ERROR_ILLEGAL_ADDRESS: x',
  ])('takes %j', (query) => expect(findCudaError(query).code).toBe(700));

  test.each(['', '7000', '-700', '70.0', 'cudaError', 'hello'])('does not guess at %j', (query) =>
    expect(findCudaError(query)).toBeNull(),
  );
});

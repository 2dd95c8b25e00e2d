import { basename, dirname } from 'node:path/posix';
import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import svelte from 'eslint-plugin-svelte';
import globals from 'globals';
import ts from 'typescript-eslint';

/**
 * What each folder of src/ may import besides itself and the folders inside it. A folder that is
 * listed inside another is held to both rows. docs/architecture.md gives the reasons.
 */
const MAY_IMPORT = {
  core: [],
  'core/log': [],
  'core/estimate': [],
  'core/waits': ['log'],
  'core/ranks': ['log', 'waits'],
  'core/idle': ['log', 'waits', 'ranks'],
  'core/verdict': ['log', 'waits', 'ranks'],
  'core/gpu': ['log'],
  'core/jobs': ['log', 'verdict'],
  'core/snapshot': ['log', 'waits', 'ranks', 'verdict', 'jobs'],
  'core/words': ['log', 'waits', 'ranks', 'verdict', 'gpu', 'jobs', 'snapshot'],
  'core/run': ['log', 'estimate', 'waits', 'ranks', 'verdict', 'gpu', 'jobs', 'snapshot', 'words'],
  'core/folding': ['log', 'estimate', 'ranks', 'verdict', 'jobs', 'snapshot', 'words', 'run'],
  'core/why': ['log', 'waits', 'ranks', 'jobs', 'snapshot', 'words'],
  'core/report': ['log', 'snapshot', 'why'],
  'core/doctor': ['log', 'gpu', 'words'],
  'core/lab': ['log', 'gpu', 'words'],
  'core/contracts': ['log', 'gpu', 'snapshot', 'why', 'doctor', 'lab'],
  'core/listing': ['log', 'verdict', 'gpu', 'snapshot', 'words', 'contracts'],
  system: ['core', 'node'],
  probes: ['core', 'system', 'node'],
  follow: ['core', 'system', 'node'],
  monitor: ['core', 'system', 'probes', 'follow', 'node'],
  'monitor/places': [],
  'monitor/report': [],
  'monitor/control': ['places', 'report'],
  exec: ['core', 'system', 'follow', 'node'],
  'exec/process': [],
  'exec/log': [],
  'exec/output': ['process'],
  'exec/shell': [],
  'exec/count': ['log', 'output', 'shell'],
  'exec/gpu': ['log'],
  'exec/parts': ['process', 'log'],
  'exec/ranks': ['log', 'gpu', 'parts'],
  'exec/idle': ['process', 'log', 'gpu', 'parts'],
  'exec/control': ['process', 'log', 'gpu', 'parts', 'ranks', 'idle'],
  'exec/record': ['process', 'log', 'output', 'shell', 'count', 'gpu', 'parts', 'ranks', 'control'],
  outputs: ['core', 'system', 'node'],
  runner: ['core', 'node'],
  serve: ['core', 'monitor', 'node'],
  cli: ['core', 'system', 'probes', 'follow', 'monitor', 'exec', 'outputs', 'serve', 'node'],
  main: ['core', 'system', 'probes', 'follow', 'monitor', 'outputs', 'node', 'electron'],
  preload: ['core', 'electron'],
  renderer: ['core'],
};

const OUTSIDE = { node: '^node:', electron: '^electron($|/)' };

function forbiddenIn(folder) {
  const [parent, isInner] = [dirname(folder), folder.includes('/')];
  const beside = Object.keys(MAY_IMPORT)
    .filter((other) => other !== folder && dirname(other) === parent)
    .map((other) => [basename(other), `^(\\.\\./)+${basename(other)}/`]);
  const patterns = [...beside, ...(isInner ? [] : Object.entries(OUTSIDE))]
    .filter(([name]) => !MAY_IMPORT[folder].includes(name))
    .map(([name, regex]) => ({ regex, message: `src/${folder} may not import ${name}.` }));
  return isInner ? [...forbiddenIn(parent), ...patterns] : patterns;
}

const layerRules = Object.keys(MAY_IMPORT).map((folder) => ({
  files: [`src/${folder}/**`],
  rules: { 'no-restricted-imports': ['error', { patterns: forbiddenIn(folder) }] },
}));

export default defineConfig(
  globalIgnores(['out', 'dist', '.*/', 'test-results']),
  js.configs.recommended,
  ts.configs.strict,
  svelte.configs.recommended,
  { languageOptions: { globals: globals.node }, ignores: ['src/renderer/**'] },
  {
    files: ['src/renderer/**'],
    languageOptions: { globals: globals.browser, parserOptions: { parser: ts.parser } },
  },
  {
    files: ['src/**/*.ts'],
    ignores: ['src/renderer/**'],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': 'error',
    },
  },
  {
    files: ['src/core/**'],
    rules: {
      'no-restricted-globals': ['error', 'process', 'Buffer', 'window', 'document', 'performance'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: 'In src/core the clock is an argument.' },
      ],
    },
  },
  { files: ['tests/**', 'e2e/**'], rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
  layerRules,
);

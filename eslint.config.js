import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import svelte from 'eslint-plugin-svelte';
import globals from 'globals';
import ts from 'typescript-eslint';

/** What each folder of src/ may import besides itself. docs/architecture.md gives the reasons. */
const LAYERS = {
  core: [],
  monitor: ['core', 'node'],
  runner: ['core', 'node'],
  cli: ['core', 'monitor', 'node'],
  main: ['core', 'monitor', 'node', 'electron'],
  preload: ['core', 'electron'],
  renderer: ['core'],
};

const layerRules = Object.entries(LAYERS).map(([layer, allowed]) => {
  const sources = {
    node: '^node:',
    electron: '^electron($|/)',
    ...Object.fromEntries(Object.keys(LAYERS).map((name) => [name, `^(\\.\\./)+${name}/`])),
  };
  const patterns = Object.entries(sources)
    .filter(([name]) => name !== layer && !allowed.includes(name))
    .map(([name, regex]) => ({ regex, message: `src/${layer} may not import ${name}.` }));
  return {
    files: [`src/${layer}/**`],
    rules: { 'no-restricted-imports': ['error', { patterns }] },
  };
});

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

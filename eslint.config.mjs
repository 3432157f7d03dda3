import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** What each layer of server/src may import. docs/architecture.md says why. */
const LAYERS = {
  engine: [],
  appliers: ['engine'],
  findings: ['engine', 'appliers'],
  manifest: ['engine'],
  cluster: ['engine'],
  options: ['engine', 'findings', 'manifest'],
  render: ['engine', 'manifest'],
  analysis: ['engine', 'appliers', 'findings', 'manifest', 'cluster', 'options', 'render'],
  lsp: ['analysis'],
  cli: ['analysis', 'lsp'],
};
const PURE = ['engine', 'appliers', 'findings'];

function layerRules([layer, allowed]) {
  const others = Object.keys(LAYERS).filter((name) => name !== layer && !allowed.includes(name));
  const patterns = [
    { regex: `^(\\.\\./)+(${others.join('|')})/`, message: `${layer}/ may import only: ${allowed.join(', ')}.` },
    { regex: '^vscode$', message: 'Only client/ knows VS Code.' },
  ];
  if (layer !== 'lsp') patterns.push({ regex: '^vscode-language', message: 'Only lsp/ knows the protocol.' });
  if (PURE.includes(layer)) patterns.push({ regex: '^(node:|yaml$|@kubernetes/)', message: 'No I/O or YAML here.' });
  return { files: [`server/src/${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    rules: {
      curly: ['error', 'multi-line'],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['client/src/**/*.ts', 'server/src/**/*.ts', 'scripts/**/*.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  Object.entries(LAYERS).map(layerRules),
  {
    files: ['client/src/**'],
    rules: {
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: 'server/src/(?!lsp/protocol$)', message: 'The client knows only lsp/protocol.' }] },
      ],
    },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
);

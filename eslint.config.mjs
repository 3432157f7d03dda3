import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

/** The layers of server/src, from the bottom up. Each may import only those before it. docs/architecture.md says why. */
const LAYERS = [
  ...['engine', 'send', 'findings', 'plan'],
  ...['bytes', 'programs', 'manifest', 'tree', 'cluster', 'options', 'render'],
  ...['world', 'consequences', 'units', 'secrets', 'tools', 'planning', 'trials'],
  ...['review', 'offline', 'audit', 'views', 'editor', 'analysis', 'lsp', 'cli'],
];
const PURE = ['engine', 'send', 'findings', 'plan'];
/** What a layer must not know, though it lies below. */
const HIDDEN = {
  manifest: ['send', 'findings', 'plan'],
  tree: ['send', 'findings', 'plan'],
  cluster: ['send', 'findings', 'plan'],
  options: ['plan', 'cluster'],
  render: ['send', 'findings', 'plan', 'cluster', 'options'],
  lsp: LAYERS.slice(0, LAYERS.indexOf('analysis')),
  cli: LAYERS.slice(0, LAYERS.indexOf('analysis')),
};

/** `send` is every folder of that name under tools/: what a tool sends is pure, and the rest of the tool is not. */
function layerRules(layer, index) {
  const barred = [...LAYERS.slice(index + 1), ...(HIDDEN[layer] ?? [])];
  const folders = barred.map(
    (name) => ({ send: 'tools/([a-z]+/)?send/', tools: 'tools/(?!([a-z]+/)?send/)' })[name] ?? `${name}/`,
  );
  const patterns = [{ regex: '^vscode$', message: 'Only client/ knows VS Code.' }];
  const message = `${layer} may not import ${barred.join(', ')}.`;
  if (barred.length > 0) patterns.push({ regex: `^([.][.]/)+(${folders.join('|')})`, message });
  if (layer === 'send')
    {patterns.push({ regex: '^[.][.]/[a-z-]+$', message: 'What a tool sends must not read anything.' });}
  if (layer !== 'lsp') patterns.push({ regex: '^vscode-language', message: 'Only lsp/ knows the protocol.' });
  if (PURE.includes(layer)) {
    patterns.push({ regex: '^(node:|yaml$)', message: 'No I/O or YAML here.' });
    patterns.push({ regex: '^@kubernetes/', allowTypeImports: true, message: 'Only its models may be used here.' });
  }
  const files = [layer === 'send' ? 'server/src/tools/**/send/**' : `server/src/${layer}/**`];
  const ignores = layer === 'tools' ? ['**/send/**'] : [];
  return { files, ignores, rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['.cache', 'dist'] },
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
  LAYERS.map(layerRules),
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

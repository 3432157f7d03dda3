import { expect, test } from 'vitest';
import { repositoryOf } from '../../server/src/planning/checkout';

test.each([
  [
    'github.com/shop/fleet',
    'https://github.com/Shop/fleet.git',
    'git@github.com:shop/fleet',
    'git@github.com/shop/fleet',
    'https://x:token@github.com/shop/fleet/',
    'ssh://git@ssh.github.com:443/shop/fleet.git',
  ],
  [
    'git.example.com/a/b/fleet',
    'ssh://git@git.example.com:2222/a/b/fleet.git',
    'http://git.example.com:8080/a/b/fleet',
  ],
  [
    'dev.azure.com/org/shop/fleet',
    'https://org@dev.azure.com/org/shop/_git/fleet',
    'git@ssh.dev.azure.com:v3/org/shop/fleet',
  ],
  [
    'bitbucket.example.com/shop/fleet',
    'https://bitbucket.example.com/scm/shop/fleet.git',
    'ssh://git@bitbucket.example.com:7999/shop/fleet.git',
  ],
  ['/srv/fleet', '/srv/fleet.git', 'file:///srv/fleet'],
])('%s in every spelling', (expected, ...urls) => {
  expect(urls.map(repositoryOf)).toEqual(urls.map(() => expected));
});

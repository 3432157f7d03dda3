import { afterAll, beforeAll, expect, it } from 'vitest';
import { ControlPlane } from '../support/control-plane';
import { compareExpressions, compareFormats, compareKeywords, comparePolicies, type Tally } from './rules/differential';

let plane: ControlPlane;

beforeAll(async () => {
  plane = await ControlPlane.start();
});

afterAll(() => plane?.stop());

function expectAgreement({ compared, answered, disagreements }: Tally, least: number): void {
  expect(disagreements).toEqual([]);
  expect(answered).toBeGreaterThan(least);
  expect(compared - answered).toBeGreaterThan(least);
}

it('gives every expression the value that the server gives it', async () => {
  expectAgreement(await compareExpressions(plane, 40, 1), 500);
});

it('reads formats as the server does', async () => {
  expectAgreement(await compareFormats(plane, 100, 1), 500);
});

it('agrees on keywords, transition rules and ratcheting', async () => {
  expectAgreement(await compareKeywords(plane, 3), 100);
});

it('agrees on policies', async ({ skip }) => {
  if (
    (await plane.request('GET', '/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies')).status === 404
  ) {
    skip();
  }
  expectAgreement(await comparePolicies(plane, 2, 1), 40);
});

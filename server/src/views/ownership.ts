import { managerKey } from '../engine/managed-fields';
import { pointerOf } from '../engine/path';
import { withoutBookkeeping } from '../findings/changes';
import type { Manifest } from '../manifest/manifest';
import type { History } from './history';
import { ownedLines } from './lines';
import type { OwnerMap } from './owners';
import type { Ownership } from './report';

export function ownershipOf(owners: OwnerMap, manifest: Manifest | undefined, history: History | undefined): Ownership {
  const lines = ownedLines(withoutBookkeeping(owners.object), owners, manifest);
  const managers = new Map<string, Ownership['managers'][number]>();
  for (const [line, { path, segments, owners: here }] of lines.entries()) {
    if (!here || path === lines[line - 1]?.path) continue;
    const pointer = manifest && pointerOf(manifest.object, segments);
    const field = { path, line, location: pointer && manifest?.locate(pointer)[0] };
    for (const owner of here.length > 0 ? here : [undefined]) {
      const key = owner ? managerKey(owner) : '';
      const group = managers.get(key) ?? { owner, fields: [] };
      managers.set(key, group);
      group.fields.push(field);
    }
  }
  const size = ({ owner, fields }: Ownership['managers'][number]): number => (owner ? fields.length : 0);
  return {
    lines: lines.map(({ segments, ...line }) => line),
    managers: [...managers.values()].sort((a, b) => size(b) - size(a)),
    changes: history?.changes ?? [],
    fights: history?.fights ?? [],
  };
}

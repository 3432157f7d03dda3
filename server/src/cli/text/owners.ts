import type { Owner } from '../../analysis/index';
import { visible } from '../escape';
import { managerName } from '../names';
import type { Style } from '../terminal';
import { moment, paragraph } from './prose';

const PALETTE = ['cyan', 'magenta', 'yellow', 'blue', 'green', 'red'] as const;

/** Empty for a line that is not tracked. */
export function ownersLabel(owners: Owner[] | undefined): string {
  if (!owners) return '';
  return owners.length > 0 ? visible([...new Set(owners.map(managerName))].join(', ')) : 'no owner';
}

/** Gives each manager a colour as it first appears, and says at the end who they are. */
export class Legend {
  private readonly managers: string[] = [];
  private readonly entries = new Map<string, Owner>();

  constructor(private readonly style: Style) {}

  /** `ownersLabel` in colour. */
  label(owners: Owner[] | undefined): string {
    if (!owners?.length) return owners ? this.style.colors.dim(ownersLabel(owners)) : '';
    for (const owner of owners) this.remember(owner);
    return [...new Set(owners.map((owner) => this.paint(owner)))].join(', ');
  }

  lines(): string[] {
    return [...this.entries.values()].flatMap((owner) => {
      const how = owner.operation + (owner.subresource ? ` through /${owner.subresource}` : '');
      const when = owner.time ? `, ${moment(owner.time)}` : '';
      const name = ownersLabel([owner]);
      const [first = '', ...rest] = paragraph(`${owner.about} (${how}${when})`, this.style, `${name}: `);
      return [this.paint(owner) + first.slice(name.length), ...rest];
    });
  }

  /** One manager has an entry in each object. The latest stands for them all. */
  private remember(owner: Owner): void {
    const key = JSON.stringify([managerName(owner), owner.operation, owner.about]);
    if ((owner.time ?? '') >= (this.entries.get(key)?.time ?? '')) this.entries.set(key, owner);
  }

  private paint(owner: Owner): string {
    if (!this.managers.includes(owner.manager)) this.managers.push(owner.manager);
    const color = PALETTE[this.managers.indexOf(owner.manager) % PALETTE.length] ?? 'cyan';
    return this.style.colors[color](visible(managerName(owner)));
  }
}

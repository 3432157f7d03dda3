// Holds random repositories against `flux build` and `flux diff`. Arguments: [COUNT] [FIRST SEED]
import { ControlPlane } from '../../support/control-plane';
import { Deployer } from './deployer';
import { compareWithFlux } from './random-repository';

async function main(count = 100, firstSeed = 1): Promise<void> {
  const plane = await ControlPlane.start();
  const total = { objects: 0, changes: 0, failed: 0 };
  try {
    const deployer = new Deployer(plane);
    await deployer.install();
    for (let seed = firstSeed; seed < firstSeed + count; seed++) {
      const { differences, objects, changes } = await compareWithFlux(deployer, seed);
      total.objects += objects;
      total.changes += changes;
      if (differences.length === 0) continue;
      total.failed++;
      console.log([`Seed ${seed}:`, ...differences].join('\n  '));
    }
  } finally {
    await plane.stop();
  }
  console.log(`${count} repositories, ${total.objects} objects, ${total.changes} changes: ${total.failed} disagree.`);
  process.exitCode = total.failed > 0 ? 1 : 0;
}

void main(...process.argv.slice(2).map(Number));

import type { Reasonlet } from '../model/reasonlet.js';
import type { Summary } from './protocol.js';

export function summary({ graph, ...reasonlet }: Reasonlet): Summary {
  return { ...reasonlet, steps: graph.nodes.length };
}

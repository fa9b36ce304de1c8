import type { Graph, GraphNode, JsonObject } from 'nestjs-mnemosyne';

export const EXAMPLE_SCOPE = 'example-shop';

export interface ExampleVersion {
  graph: Graph;
  /** How its runs went, oldest first: `+` worked, `-` failed, and `!` failed unknown to the agent. */
  runs: string;
  waiting?: true;
}

export interface ExampleProcedure {
  name: string;
  questions: string[];
  /** What was asked in the runs that failed unknown to the agent. */
  misread?: string;
  versions: ExampleVersion[];
}

const tool = (id: string, properties?: JsonObject) => ({ id, type: 'tool', tool: id, properties });
const step = (type: string, id: string, name: string) => ({ id, type, name });
const reply = step('answer', 'reply', 'Tell the customer');

function graph(nodes: GraphNode[], ...edges: [string, string, string?][]): Graph {
  return { nodes, edges: edges.map(([from, to, condition]) => ({ from, to, condition })) };
}

function chain(...nodes: GraphNode[]): Graph {
  return {
    nodes,
    edges: nodes.slice(1).map(({ id }, index) => ({ from: nodes[index]!.id, to: id })),
  };
}

const recent = step('decision', 'recent', 'Within 30 days?');

const refundByAge = graph(
  [tool('find_order'), recent, tool('refund_payment', { limit: 500 }), tool('offer_credit'), reply],
  ['find_order', 'recent'],
  ['recent', 'refund_payment', 'yes'],
  ['recent', 'offer_credit', 'no'],
  ['refund_payment', 'reply'],
  ['offer_credit', 'reply'],
);

const refundWithReturn = graph(
  [
    tool('find_order'),
    recent,
    tool('send_return_label', { carrier: 'cheapest' }),
    tool('refund_payment', { limit: 200 }),
    tool('offer_credit'),
    reply,
  ],
  ['find_order', 'recent'],
  ['recent', 'send_return_label', 'yes'],
  ['send_return_label', 'refund_payment'],
  ['recent', 'offer_credit', 'no'],
  ['refund_payment', 'reply'],
  ['offer_credit', 'reply'],
);

/** Invented, like the runs and the feedback on them. */
export const EXAMPLE_PROCEDURES: ExampleProcedure[] = [
  {
    name: 'Send a copy of an invoice',
    questions: ['Can you send me my invoice again?', 'I need a receipt for my order'],
    versions: [{ graph: chain(tool('find_order'), tool('email_invoice')), runs: '+++++++++' }],
  },
  {
    name: 'Reset a password',
    questions: ['I forgot my password', 'I cannot log in to my account'],
    versions: [
      {
        graph: chain(tool('verify_identity'), tool('send_reset_link'), reply),
        runs: '++++++++-+++++++++',
      },
    ],
  },
  {
    name: 'Change the delivery address',
    questions: ['I gave you the wrong address', 'Can you deliver to my office instead?'],
    misread: 'It has shipped already, but I have moved',
    versions: [
      { graph: chain(tool('find_order'), tool('update_address'), reply), runs: '+++++++-!--' },
    ],
  },
  {
    name: 'Track a late parcel',
    questions: ['Where is my parcel?', 'My order has not arrived yet'],
    misread: 'It says delivered, but nothing came',
    versions: [
      {
        graph: chain(tool('find_order'), step('retrieve', 'scans', 'Carrier’s scans'), reply),
        runs: '+++-++++++!++++',
      },
    ],
  },
  {
    name: 'Apply a discount code',
    questions: ['My discount code does not work', 'Can you add my voucher to the order?'],
    versions: [{ graph: chain(tool('find_cart'), tool('apply_code'), reply), runs: '+++--------' }],
  },
  {
    name: 'Close an account',
    questions: ['Please delete my account'],
    versions: [{ graph: chain(tool('delete_account'), reply), runs: '+', waiting: true }],
  },
  {
    name: 'Refund an order',
    questions: ['Can I get my money back?', 'I want to return these shoes for a refund'],
    misread: 'I was charged twice, so please give one payment back',
    versions: [
      { graph: chain(tool('find_order'), tool('refund_payment'), reply), runs: '++!+-+!+' },
      { graph: refundByAge, runs: '++++++!+++++++' },
      { graph: refundWithReturn, runs: '++-+++', waiting: true },
    ],
  },
];

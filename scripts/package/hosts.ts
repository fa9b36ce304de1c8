/** The oldest and the newest kind of app that the package supports. */
export const HOSTS = [
  {
    name: 'Nest 12, ESM, TypeORM 1',
    type: 'module',
    module: 'nodenext',
    nest: '12',
    packages: ['typeorm@1', 'typescript@6'],
    optionalPeers: { '@nestjs/schedule': '12', '@nestjs/terminus': '12' },
  },
  {
    name: 'Nest 11, CommonJS, TypeORM 0.3',
    type: 'commonjs',
    // With this setting TypeScript 5 ignores `exports`, and finds subpaths through `typesVersions`.
    module: 'commonjs',
    nest: '11',
    packages: ['typeorm@0.3', 'typescript@5'],
    optionalPeers: { '@nestjs/schedule': '6', '@nestjs/terminus': '11' },
  },
];

export type Host = (typeof HOSTS)[number];

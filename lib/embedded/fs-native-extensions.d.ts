/** The last release that loads on Node 20 comes without types. */
declare module 'fs-native-extensions' {
  /** Takes an exclusive lock on an open file, or gives false if someone holds one. */
  export function tryLock(file: number): boolean;
}

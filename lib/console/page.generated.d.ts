// Stands in for page.generated.ts until `npm run build:console` has written it.
export declare const SCRIPT: string;
export declare const STYLE: string;

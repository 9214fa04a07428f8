import { transform } from 'sucrase'

/** Strips the types, and leaves every line where it was so that errors name the right one. */
export const withoutTypes = (source: string): string =>
  transform(source, { transforms: ['typescript'], disableESTransforms: true }).code

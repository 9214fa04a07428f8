import { transform } from 'sucrase'

/** Every line stays where it was. */
export const withoutTypes = (source: string): string =>
  transform(source, { transforms: ['typescript'], disableESTransforms: true }).code

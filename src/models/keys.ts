/** Where each provider's key is looked for, in order. The first provider with a key is the default one. */
export const PROVIDER_KEYS = {
  anthropic: ['ANTHROPIC_API_KEY'],
  openai: ['OPENAI_API_KEY'],
  google: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
  deepseek: ['DEEPSEEK_API_KEY'],
  xai: ['XAI_API_KEY'],
  openrouter: ['OPENROUTER_API_KEY'],
  ollama: ['OLLAMA_API_KEY'],
  compat: [],
} as const

/** What the vendors' programs log in with. */
export const VENDOR_KEYS = {
  claudeCode: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'],
  codex: ['OPENAI_API_KEY', 'CODEX_API_KEY'],
} as const

/** Every variable that may hold a model's key. */
export const KEY_VARIABLES: readonly string[] = [
  ...new Set(['BATON_API_KEY', ...Object.values({ ...PROVIDER_KEYS, ...VENDOR_KEYS }).flat()]),
]

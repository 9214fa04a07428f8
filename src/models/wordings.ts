// What providers say when they refuse a request. faults.test.ts has the messages that these phrases are taken from.

const anyOf = (...phrases: string[]) => new RegExp(phrases.join('|'), 'i')

export const TOO_LONG = anyOf(
  'context[_ ](length|window|size|limit)',
  '(prompt|input) is too long',
  'maximum prompt length',
  '(prompt|input) token count.*exceeds',
  'input tokens exceed',
  'exceeded model token limit',
  'reduce the length of the messages',
)

/** Not "billing" or "quota": Gemini uses both words for an ordinary rate limit. */
export const NO_CREDIT = anyOf(
  'credit[_ ]balance',
  'insufficient[_ ](quota|balance|credits|funds)',
  'billing_(error|hard_limit|not_active)',
  '(out of|available|any|no) credits',
  'credits are depleted',
  'spending (limit|cap)',
  'spend_limit_(exceeded|reached)',
  'organization_usage_limit_exceeded',
  'specified (workspace )?API usage limits',
)

export const BAD_KEY = anyOf('api.key (not valid|expired)', '(incorrect|invalid).api.key', 'API_KEY_INVALID')

export const BAD_MODEL = anyOf(
  'model_not_found',
  String.raw`\bmodel( \S+)? (is |was |does )?not (found|exist)`,
  '(unknown|invalid|not a valid) model',
  'does not support tools',
)

export const NOT_ELIGIBLE = anyOf(
  'location is not supported',
  'not available in your country',
  'territory not supported',
  'organization has been disabled',
  'must be verified to (stream|use)',
  // Gemini answers with a rate limit of zero for a model that its free tier lacks.
  String.raw`free_tier\w*, limit: 0\b`,
)

export const NO_EFFORT = anyOf(
  'reasoning.?effort',
  'does not support (thinking|the effort parameter)',
  'thinking is not supported',
  'thinking.(level|budget)',
  'reasoning summar',
)

/** Reasoning is signed for one model, one account or one exact history, and some servers take none back at all. */
export const STALE_REASONING = anyOf(
  'bound to a different conversation',
  'invalid .?(signature|data).? in .?(redacted_)?thinking',
  'thinking.? blocks.*cannot be modified',
  'assistant message cannot be .?thinking',
  'encrypted.content',
  'provided without its required',
  'thought.?signature',
  'reasoning_content.? is unsupported',
)

export const MODERATED = anyOf('moderation', 'flagged', 'content.(policy|filter)')

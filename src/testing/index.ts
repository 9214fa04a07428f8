export type { Call, Message } from './dialect.ts'
export {
  type Answer,
  cutStream,
  emptyReply,
  hang,
  httpError,
  type ReportedUsage,
  resetConnection,
  type ScriptedReply,
  silentStream,
  type ToolCall,
  toolCall,
} from './replies.ts'
export type { ScriptedRequest } from './request.ts'
export { type Script, type ScriptedModel, type ScriptedModelOptions, startScriptedModel } from './server.ts'

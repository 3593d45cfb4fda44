// What the page's parts ask of each other.

interface Follow {
  ask(question: string): unknown;
  report(topic: string, title: string): unknown;
  decide(path: string, approve: boolean): Promise<void>;
}

type OpenConversation = import("./conversation.js").Conversation;

/** The page around a conversation. */
interface Host {
  session(): AbortSignal;
  /** It has loaded, or a turn has started. */
  changed(own: OpenConversation): unknown;
  /** The server has a turn of it, so it has an address. */
  kept(own: OpenConversation): void;
  /** `unanswered` is what was typed, if nothing came of it. */
  ended(own: OpenConversation, said: string, unanswered: string): void;
  failed(error: unknown): unknown;
  /** Empties the box of a question that was put back there, and returns it with any edits. */
  takeBack(text: string): string;
}

package alloc;

/** A reason, and a message that never names another holder, a host network or a file. */
public record Refusal(Reason reason, String message) {}

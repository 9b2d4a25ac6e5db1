package alloc.policy;

import alloc.Reason;

/** A reason, and a message that never names another holder, a host network or a file. */
public record Refusal(Reason reason, String message) {}

package bus;

/**
 * Published for each grant that a commit changed, whichever replica made it. A grant whose key or
 * holder changed is freed in its old form and granted in its new one.
 */
public record Change(Grant grant, boolean freed) {}

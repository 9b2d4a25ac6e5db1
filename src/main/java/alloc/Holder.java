package alloc;

/**
 * A lease object, which owns its grant by uid.
 *
 * @param workspace its workspace's identity
 * @param verified whether the path in its key is proven
 */
public record Holder(String workspace, String name, String uid, boolean verified) {}

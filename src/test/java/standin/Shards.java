package standin;

/** What a test may do to the two shards of kcp or its stand-in. It is undone after the test. */
public interface Shards {
  /** The address of a shard's virtual workspaces. */
  String shardUrl(int shard);

  void stopShard(int shard);

  /** It need not wait until the shard is ready. */
  void startShard(int shard);

  /** Has a shard give out another address, while the old one still answers. */
  void changeAddress(int shard);

  /** Starts to move a workspace from the first shard to the second; the result finishes that. */
  Runnable beginMigration(String path);

  /** Puts the first shard's virtual workspaces behind the front-proxy. */
  void routeThroughProxy();
}

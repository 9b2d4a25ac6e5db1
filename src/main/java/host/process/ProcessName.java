package host.process;

/**
 * A HostProcess's place, whichever object is there.
 *
 * @param workspace the workspace's identity, not its path
 */
public record ProcessName(String workspace, String name) {
  @Override
  public String toString() {
    return workspace + "/" + name;
  }
}

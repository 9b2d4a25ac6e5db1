package cli;

import picocli.CommandLine.Command;

/** {@code tenure pools}. */
@Command(name = "pools")
final class PoolsCommand implements Runnable {
  @Override
  public void run() {
    throw new UnsupportedOperationException("not built yet");
  }
}

package cli;

import picocli.CommandLine.Command;

/** {@code tenure front}. */
@Command(name = "front")
final class FrontCommand implements Runnable {
  @Override
  public void run() {
    throw new UnsupportedOperationException("not built yet");
  }
}

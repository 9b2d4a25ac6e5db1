package cli;

import picocli.CommandLine.Command;

/** {@code tenure sandbox}. */
@Command(name = "sandbox")
final class SandboxCommand implements Runnable {
  @Override
  public void run() {
    throw new UnsupportedOperationException("not built yet");
  }
}

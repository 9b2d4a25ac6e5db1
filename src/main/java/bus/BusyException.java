package bus;

import bus.transport.Bus;

/** Too many requests await their reply. This one was not sent; send it again later. */
public final class BusyException extends IllegalStateException {
  private static final long serialVersionUID = 1;

  /** Names the address that has too many requests. */
  public BusyException(String address) {
    super(Bus.MAX_IN_FLIGHT + " requests to " + address + " await their reply; try again later");
  }
}

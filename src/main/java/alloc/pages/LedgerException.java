package alloc.pages;

/** The ledger cannot be trusted, so the allocator stops until the page is mended. */
public final class LedgerException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final String page;

  public LedgerException(String page, String problem) {
    super(problem);
    this.page = page;
  }

  public String page() {
    return page;
  }
}

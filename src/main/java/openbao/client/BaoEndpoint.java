package openbao.client;

import settings.Address;

/** Where a server listens, the CA that verifies it, and Tenure's own certificate, all as PEM. */
public record BaoEndpoint(Address address, String caBundle, String certificate, String key) {
  public String url() {
    return "https://" + address;
  }

  /** Leaves out the key. */
  @Override
  public String toString() {
    return url();
  }
}

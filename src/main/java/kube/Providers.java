package kube;

import settings.Settings;

/** Picks the provider that the settings name. */
final class Providers {
  private Providers() {}

  static Provider create(Kube kube, Settings settings) {
    return switch (settings.provider()) {
      case KUBERNETES -> new KubernetesProvider(kube, settings.homeNamespace());
      case KCP -> new KcpProvider(kube, settings.kcp());
    };
  }
}

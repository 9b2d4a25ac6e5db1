module app {
  requires computer.socialweb.tenure;
  requires kubernetes.client.api;
}

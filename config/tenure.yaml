# Every key, at its default. Check a file with `tenure check --config FILE`.
# Paths are verified workspace paths; root:acme:* means everything below root:acme.

provider: kubernetes # or kcp
homeNamespace: tenure-system # the ledger and the replicas' Leases; served only if workspaces names it
workspaces: # the paths to serve, such as ["root:*"]; unset means all
namespaceSelector: # on Kubernetes, labels that a namespace must also have, such as "team in (a,b)"
stateDir: # for host-bound controllers; unset means ~/.local/state/tenure

# subnetlease and childapplication are shared among replicas; the others are host-bound.
controllers:
  [subnetlease, portlease, cluster, childapplication, hostprocess, openbaoserver, guestidentitygrant]
scopes: # the only paths that a controller serves, such as {openbaoserver: ["root:acme:*"]}

cacheMiB: 0 # for tenants' objects; 0 means a third of the heap. What does not fit is read when wanted

http:
  listen: 127.0.0.1:8080 # probes, metrics and the live page

timeouts:
  call: 30s # one API call
  run: 2m # one reconcile
  watch: 1m # a watch is resumed after this, which also ends a silent one
  shutdown: 10s # what running reconciles get once a stop begins
  hostRecheck: 30s # how often values that the host was using are tried again

kcp: # docs/kcp.md
  providerWorkspace: root:socialweb-provider # holds the exports and the home namespace
  recheck: 30s # how often what cannot be watched is read again
  retiredShards: [] # addresses of shards that are gone for good; what they held is freed

replicas: # docs/replicas.md
  leaseDuration: 15s # the others take over a replica that has not renewed for this long
  renewInterval: 2s

subnets: # docs/pools.md
  pools: # a lease that names no pool uses the first that is open to it
    - name: default
      cidr: 10.100.0.0/16 # IPv4 or IPv6: a block, one address or first-last
      ranges: [] # more addresses, each written like cidr
      prefixLength: 24 # of a lease that names none; for IPv6, 64
      minPrefixLength: 24 # the largest block allowed; unset means prefixLength
      exclude: [] # what is never granted, each written like cidr
      quota: 8 # per workspace
      tenantQuota: # per root:NAME with all below it; unset means seven eighths of the pool
      quotas: {} # path: limit, shared by that whole subtree in place of both quotas above
      nestedQuota: 1024 # leases with a parent, per workspace
      workspaces: # the paths that may use the pool; unset means all
      coolDown: 5m # how long a freed value is kept from others; 0s turns it off
      closed: false # true drains it: holders keep their values, and nothing new is granted

ports:
  pools:
    - name: default
      first: 20000
      last: 29999
      ranges: [] # more ports, such as [8443, 30000-30999]
      host: 127.0.0.1 # where a port is tried before it is granted
      protocol: tcp # or udp
      exclude: [] # ports and ranges, such as [20022, 20100-20199]
      quota: 32
      tenantQuota:
      quotas: {}
      workspaces:
      coolDown: 5m
      closed: false

history: # who held what, for `tenure who`
  retention: 30d
  maxEntries: 10000 # per root:NAME with all below it, for subnets and again for ports

front: # docs/cluster.md
  socket: # the control socket of `tenure front`
  workspaces: [] # the paths whose Clusters it serves
  poll: 5s
  timeout: 2s # for the front's answer, and then for its backend's

childApplication: # docs/childapplication.md
  coreRoots: {} # path: where its cores are, in place of <path>:dev

hostProcess: # docs/hostprocess.md
  # What tenants may run, as the operator's user and with no sandbox. By default nothing.
  allow: []
  # - workspaces: ["root:acme"]
  #   exec: /usr/local/bin/worker
  #   argv: ["--shard=[0-9]+"] # one regular expression per argument
  #   env: [] # the names that may be set
  #   workDirs: []
  #   maxMemory: 2147483648 # bytes
  #   maxProcesses: 4 # per workspace
  cgroup: # a cgroup v2 directory for OpenBao servers; unset uses the one that systemd delegates

openbao: # docs/openbao-reference.md
  executable: # the absolute path of bao or vault; unset allows no server
  workspaces: [] # the paths that may have servers
  maxServers: 4 # per workspace
  maxServersPerTenant: 16 # in all workspaces below one root:NAME
  maxServersPerHost: 100
  limits: # of each server
    diskMiB: 1024 # past it the server is stopped
    diskMiBAt: {} # path: a larger budget for the servers there
    auditMiB: 128 # the part of the disk budget for the audit log
    memoryMiB: 1024
    cpuPercent: 100 # of one core
    mounts: 256
    requestsPerSecond: 500 # from one client address
  listen: 127.0.0.1 # the IP on which servers listen, beside loopback
  names: [] # the DNS names and IPs that they are certified for; status shows the first
  issuerDomain: tenure.invalid # a new server's tokens are issued by a random name below this
  snapshots:
    directory: # on another disk; unset takes no snapshots
    recipient: # the PEM certificate of an RSA key that is not on this host
    interval: 1h
    keep: 24
  sealConfig: # a file with a seal stanza; unset keeps the unseal keys beside the data
  forceVersion: # such as OpenBao 2.6.2, which may then open data of another product or a later version
  rolloutBatch: 2 # how many servers restart at once for a new binary or setting
  trustedWorkspaces: [] # may choose addresses, files and any policy, which is access to the host
  hostPaths: [] # the directories that a trusted spec's files must lie under
  discoveryURLs: [] # the JWT issuers and key sets that a server may contact
  probeInterval: 5s
  syncInterval: 60s
  requestTimeout: 10s
  initTimeout: 60s

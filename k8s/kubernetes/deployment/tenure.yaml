# The Deployment's config. Every replica, the host's too, needs the same pools.
controllers: [subnetlease, childapplication]
http:
  listen: "0.0.0.0:8080"

# The host's config. Its pools must be the same as the Deployment's.
controllers: [portlease, cluster, hostprocess, openbaoserver, guestidentitygrant]
stateDir: /var/lib/tenure

controllers: [] # none of Tenure's own
homeNamespace: default # for the replicas' Leases
workspaces: ["root:default"] # the Project operator needs [root, "root:*"]

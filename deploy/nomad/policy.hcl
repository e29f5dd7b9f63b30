# All that sandsweep needs of Nomad. It only reads.

namespace "*" {
  capabilities = ["read-job"]
}

node {
  policy = "read"
}

agent {
  policy = "read"
}

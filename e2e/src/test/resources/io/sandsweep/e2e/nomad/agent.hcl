# One server and client that talks to nothing but itself. HOME stands for its directory.
data_dir             = "HOME/data"
bind_addr            = "127.0.0.1"
disable_update_check = true

advertise {
  http = "127.0.0.1"
  rpc  = "127.0.0.1"
  serf = "127.0.0.1"
}

server {
  enabled          = true
  bootstrap_expect = 1
}

client {
  enabled           = true
  servers           = ["127.0.0.1:4647"]
  network_interface = "lo"
  cpu_total_compute = 2000

  # Its real disk is smaller than the 300 MB that one allocation asks for.
  disk_total_mb = 100000
  disk_free_mb  = 100000

  options = {
    "fingerprint.denylist" = "env_aws,env_azure,env_digitalocean,env_gce,consul,vault"
    "driver.allowlist"     = "raw_exec"
  }
}

consul {
  auto_advertise   = false
  server_auto_join = false
  client_auto_join = false
}

acl {
  enabled = true
}

tls {
  http                = true
  verify_https_client = true
  ca_file             = "HOME/nomad-agent-ca.pem"
  cert_file           = "HOME/global-server-nomad.pem"
  key_file            = "HOME/global-server-nomad-key.pem"
}

plugin "raw_exec" {
  config {
    enabled = true
  }
}

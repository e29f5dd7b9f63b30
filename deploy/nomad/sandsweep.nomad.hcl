# Runs sandsweep on every client, from the tarball unpacked at /opt/sandsweep. See docs/nomad.md.
# It needs Nomad 1.6 or later.

variable "data_dir" {
  description = "The clients' data_dir."
  default     = "/opt/nomad/data"
}

variable "mode" {
  description = "Change to clean once the log shows that it would do what you expect."
  default     = "observe"
}

variable "keep_logs" {
  description = "How long a task's logs outlive their deletion. 0s turns that off."
  default     = "24h"
}

job "sandsweep" {
  type      = "system"
  node_pool = "all"
  priority  = 80

  constraint {
    attribute = "${attr.kernel.name}"
    value     = "linux"
  }

  group "sandsweep" {
    network {
      port "http" {
        static = 9847
      }
    }

    restart {
      mode  = "delay"
      delay = "15s"
    }

    service {
      provider = "nomad"
      name     = "sandsweep"
      port     = "http"

      check {
        type     = "http"
        path     = "/healthz"
        interval = "30s"
        timeout  = "5s"
      }
    }

    task "sandsweep" {
      # Every other driver gives the task a mount namespace of its own, where an unmount never
      # reaches the host.
      driver       = "raw_exec"
      kill_timeout = "15s"

      config {
        command = "/opt/sandsweep/bin/sandsweep"
        args    = ["run"]
      }

      env {
        SANDSWEEP_ORCHESTRATOR   = "nomad"
        SANDSWEEP_NOMAD_DATA_DIR = var.data_dir
        SANDSWEEP_NODE_NAME      = "${node.unique.name}"
        SANDSWEEP_MODE           = var.mode
        SANDSWEEP_KEEP_LOGS      = var.keep_logs
        SANDSWEEP_LISTEN         = "${NOMAD_ADDR_http}"
      }

      # Each item of the variable nomad/jobs/sandsweep becomes an environment variable: NOMAD_TOKEN,
      # and NOMAD_ADDR, NOMAD_CACERT and the others where the agent uses TLS.
      template {
        destination = "secrets/nomad.env"
        env         = true
        data        = <<-EOT
          {{ if nomadVarExists "nomad/jobs/sandsweep" }}{{ with nomadVar "nomad/jobs/sandsweep" }}
          {{ range .Tuples }}{{ .K }}={{ .V | toJSON }}
          {{ end }}{{ end }}{{ end }}
        EOT
      }

      resources {
        cpu    = 100
        memory = 512
      }
    }
  }
}

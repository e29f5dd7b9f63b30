apiVersion: v2
name: sandsweep
description: Finishes stuck pod teardowns on every node, and never deletes through a mount.
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.25.0-0"
keywords: [kubelet, volumes, mounts, cgroups, cleanup]

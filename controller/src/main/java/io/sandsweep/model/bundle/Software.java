package io.sandsweep.model.bundle;

/** What the kubelet says of its node's software. */
public record Software(String kubelet, String runtime, String system) {}
